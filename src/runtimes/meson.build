sources += files(
  'function_table.c',
  'go_threads.c',
  'merge.c',
  'prefetcher.c',
)
