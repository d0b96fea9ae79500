sources += files(
  'cpus.c',
  'host.c',
  'mounts.c',
  'pmu.c',
  'privileges.c',
  'threads.c',
  'topology.c',
  'tracefs.c',
)
