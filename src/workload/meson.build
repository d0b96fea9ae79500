sources += files(
  'inheritance.c',
  'workload.c',
)
