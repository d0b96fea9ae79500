sources += files(
  'syscall_text.c',
  'trace.c',
  'trace_stack.c',
  'trace_summary.c',
)
