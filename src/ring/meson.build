sources += files(
  'ring.c',
)
