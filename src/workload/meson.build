sources += files(
  'attach.c',
  'inheritance.c',
  'inheritance_probe.c',
  'left_out.c',
  'target.c',
  'witness.c',
  'workload.c',
)
