sources += files(
  'syscall_text.c',
  'trace.c',
  'trace_summary.c',
)
