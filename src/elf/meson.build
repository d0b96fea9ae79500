sources += files(
  'cfi.c',
  'dwarf.c',
  'file.c',
  'function_name.c',
  'go_table.c',
  'mini_debug.c',
  'plt.c',
  'source.c',
  'symbol_table.c',
  'symbols.c',
)
