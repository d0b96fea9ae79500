sources += files(
  'cost.c',
  'function.c',
  'hits.c',
  'hold.c',
  'plan.c',
  'probes.c',
  'totals.c',
  'uprobes.c',
)
