sources += files(
  'lock_reader.c',
)
