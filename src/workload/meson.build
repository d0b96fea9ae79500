sources += files(
  'attach.c',
  'inheritance.c',
  'inheritance_probe.c',
  'target.c',
  'workload.c',
)
