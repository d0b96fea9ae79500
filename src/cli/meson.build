cli_sources += files(
  'command.c',
  'main.c',
  'measure_options.c',
  'option_values.c',
  'options.c',
)
