sources += files(
  'loop.c',
  'measurement.c',
)
