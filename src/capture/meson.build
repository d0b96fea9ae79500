sources += files(
  'count.c',
  'count_metrics.c',
  'count_table.c',
  'loop.c',
  'measurement.c',
)
