sources += files(
  'blocked_sampler.c',
  'estimator.c',
  'look_timer.c',
  'waits.c',
)
