sources += files(
  'preamble.c',
  'recorder.c',
  'triggers.c',
)
