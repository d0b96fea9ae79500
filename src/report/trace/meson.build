sources += files(
  '../columns.c',
  '../hierarchy.c',
  '../section.c',
  '../thread_lists.c',
  'syscall_text.c',
  'trace.c',
  'trace_stack.c',
  'trace_summary.c',
)
