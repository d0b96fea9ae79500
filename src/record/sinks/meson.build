sources += files(
  'file_sink.c',
  'flight.c',
  'hot_view.c',
  'hotlist.c',
  'process_snapshot.c',
  'segment.c',
  'segment_queue.c',
  'series.c',
)
