sources += files(
  'code.c',
  'detect.c',
  'frames.c',
  'layout.c',
  'lines.c',
  'objects.c',
  'python.c',
  'scopes.c',
)
