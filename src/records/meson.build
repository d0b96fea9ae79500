sources += files(
  'record.c',
  'sample.c',
  'sideband.c',
  'swap.c',
)
