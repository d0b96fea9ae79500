sources += files(
  'function_table.c',
  'go_threads.c',
  'jvm_attach.c',
  'launch.c',
  'merge.c',
  'perf_maps.c',
  'prefetcher.c',
  'tool.c',
)
