sources += files(
  'mould.c',
  'record.c',
  'sample.c',
  'sideband.c',
  'swap.c',
)
