sources += files(
  'file.c',
  'go_module.c',
  'go_table.c',
  'mapped.c',
  'mini_debug.c',
  'plt.c',
  'symbol_table.c',
  'symbols.c',
)
