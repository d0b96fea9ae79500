sources += files(
  'demangle.c',
  'embedded.c',
  'file_names.c',
  'generated.c',
  'jit.c',
  'kallsyms.c',
  'kernel.c',
  'symbols.c',
)
