sources += files(
  'space.c',
  'tasks.c',
)
