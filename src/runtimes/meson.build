sources += files(
  'jvm_attach.c',
  'launch.c',
  'perf_maps.c',
  'tool.c',
)
