cli_sources += files(
  'command.c',
  'main.c',
  'option_values.c',
  'options.c',
)
