sources += files(
  'drainer.c',
  'final_counts.c',
  'priority.c',
  'ring_group.c',
  'ring_plan.c',
  'rings.c',
  'standby.c',
  'thread_spec.c',
)
