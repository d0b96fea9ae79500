sources += files(
  'count.c',
  'count_reader.c',
  'count_table.c',
  'count_writer.c',
  'metrics.c',
  'runs.c',
  'title.c',
)
