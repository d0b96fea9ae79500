sources += files(
  'describe.c',
  'loop.c',
  'measurement.c',
  'sampling.c',
  'signals.c',
)
