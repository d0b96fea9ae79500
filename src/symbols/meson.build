sources += files(
  'demangle.c',
  'embedded.c',
  'file_names.c',
  'jit.c',
  'kallsyms.c',
  'kernel.c',
  'symbols.c',
)
