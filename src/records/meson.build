sources += files(
  'layout.c',
  'record.c',
  'sample.c',
  'sideband.c',
  'swap.c',
)
