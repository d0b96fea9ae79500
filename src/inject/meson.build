sources += files(
  'copy.c',
  'inject.c',
  'jit_maps.c',
  'jit_object.c',
)
