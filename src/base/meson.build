sources += files(
  'arena.c',
  'build_id.c',
  'common.c',
  'error.c',
  'escape.c',
  'intern.c',
  'io.c',
  'map.c',
  'output.c',
  'text.c',
  'workers.c',
)
