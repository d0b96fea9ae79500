sources += files(
  'annotation.c',
  'code.c',
  'sampled.c',
  'sources.c',
)
