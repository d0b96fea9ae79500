sources += files(
  'data_source.c',
  'dump.c',
  'record_text.c',
  'script.c',
  'script_counts.c',
  'script_fields.c',
  'script_place.c',
  'tracepoint_text.c',
)
