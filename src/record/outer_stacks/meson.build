sources += files(
  'outer_stacks.c',
  'thread_stacks.c',
)
