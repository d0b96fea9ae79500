sources += files(
  'command_snapshot.c',
  'file_sink.c',
  'flight.c',
  'heap_snapshot.c',
  'process_snapshot.c',
  'segment.c',
  'segment_queue.c',
  'series.c',
  'top_sink.c',
  'top_view.c',
)
