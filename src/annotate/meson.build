sources += files(
  'annotation.c',
  'code.c',
  'interpreted.c',
  'relocate.c',
  'sampled.c',
  'sources.c',
)
