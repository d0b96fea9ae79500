sources += files(
  'function.c',
  'hits.c',
  'hold.c',
  'plan.c',
  'probes.c',
  'uprobes.c',
)
