sources += files(
  'commands.c',
  'heap.c',
  'heaviest_path.c',
  'hottest.c',
  'serial.c',
  'summary.c',
  'table.c',
  'time_split.c',
  'waits.c',
)
