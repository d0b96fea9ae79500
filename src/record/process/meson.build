sources += files(
  'cgroups.c',
  'command_lines.c',
  'file_versions.c',
  'live_process.c',
  'mapped_files.c',
  'moved_text.c',
  'open_mapped.c',
  'process_table.c',
  'roots.c',
  'synthesize.c',
)
