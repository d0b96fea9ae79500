sources += files(
  'attach.c',
  'inheritance.c',
  'inheritance_probe.c',
  'target.c',
  'witness.c',
  'workload.c',
)
