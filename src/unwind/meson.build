sources += files(
  'epilogue.c',
  'guess.c',
  'machine.c',
  'rules.c',
  'stack.c',
  'stack_end.c',
  'unwind.c',
  'x86_state.c',
)
