sources += files(
  'preamble.c',
  'recorder.c',
  'triggers.c',
  'warning_log.c',
)
