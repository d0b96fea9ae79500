sources += files(
  'perf_maps.c',
)
