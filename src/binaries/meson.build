sources += files(
  'binary.c',
  'search.c',
)
