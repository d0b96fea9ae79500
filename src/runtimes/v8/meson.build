sources += files(
  'chain.c',
  'code.c',
  'code_lines.c',
  'functions.c',
  'heap.c',
  'layout.c',
  'naming.c',
  'positions.c',
  'safepoints.c',
  'v8.c',
)
