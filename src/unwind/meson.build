sources += files(
  'diagnosis.c',
  'epilogue.c',
  'frame_size.c',
  'go.c',
  'guess.c',
  'machine.c',
  'roots.c',
  'rules.c',
  'stack.c',
  'stack_end.c',
  'unwind.c',
  'x86_state.c',
)
