sources += files(
  'mapped_files.c',
  'process_table.c',
  'synthesize.c',
)
