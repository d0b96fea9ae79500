sources += files(
  'off_cpu.c',
  'preamble.c',
  'recorder.c',
  'triggers.c',
  'warning_log.c',
)
