sources += files(
  'cpus.c',
  'host.c',
)
