sources += files(
  'chains.c',
  'detection.c',
  'interpreters.c',
  'processes.c',
  'stepping.c',
  'thread_reader.c',
)
