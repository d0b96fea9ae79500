sources += files(
  'machine.c',
  'rules.c',
  'stack.c',
  'stack_end.c',
  'unwind.c',
)
