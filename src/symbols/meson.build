sources += files(
  'demangle.c',
  'embedded.c',
  'jit.c',
  'kernel.c',
  'symbols.c',
)
