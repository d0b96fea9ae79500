sources += files(
  'go_threads.c',
  'jvm_attach.c',
  'launch.c',
  'perf_maps.c',
  'tool.c',
)
