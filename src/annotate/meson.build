sources += files(
  'annotation.c',
  'code.c',
  'relocate.c',
  'sampled.c',
  'sources.c',
)
