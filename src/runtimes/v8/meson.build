sources += files(
  'chain.c',
  'code.c',
  'functions.c',
  'heap.c',
  'layout.c',
  'naming.c',
  'positions.c',
  'v8.c',
)
