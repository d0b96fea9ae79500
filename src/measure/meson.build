sources += files(
  'describe.c',
  'loop.c',
  'measurement.c',
  'registers.c',
  'sampling.c',
  'signals.c',
)
