sources += files(
  'attach.c',
  'inheritance.c',
  'target.c',
  'witness.c',
  'workload.c',
)
