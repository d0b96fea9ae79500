sources += files(
  'binary.c',
  'debug_files.c',
  'debuginfod.c',
  'search.c',
)
