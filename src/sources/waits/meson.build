sources += files(
  'blocked_sampler.c',
  'waits.c',
)
