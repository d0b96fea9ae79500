sources += files(
  'following.c',
  'off_cpu.c',
  'preamble.c',
  'recorder.c',
  'set_up.c',
  'triggers.c',
  'warning_log.c',
)
