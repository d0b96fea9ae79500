sources += files(
  'marks.c',
  'regions.c',
  'table.c',
  'tracker.c',
)
