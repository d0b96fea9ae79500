sources += files(
  'cpus.c',
  'host.c',
  'kernel.c',
  'mounts.c',
  'pmu.c',
  'privileges.c',
  'threads.c',
  'topology.c',
  'tracefs.c',
)
