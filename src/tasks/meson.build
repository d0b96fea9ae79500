sources += files(
  'brief_command.c',
  'processes.c',
  'space.c',
  'tasks.c',
)
