cli_sources += files(
  'command.c',
  'doctor.c',
  'list.c',
  'main.c',
  'measure_options.c',
  'option_values.c',
  'options.c',
  'stat.c',
  'stat_settings.c',
)
