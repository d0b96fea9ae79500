sources += files(
  'live_process.c',
  'mapped_files.c',
  'process_table.c',
  'roots.c',
  'synthesize.c',
)
