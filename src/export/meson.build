sources += files(
  'annotation.c',
  'data_source.c',
  'description.c',
  'dump.c',
  'folded.c',
  'record_text.c',
  'report.c',
  'report_tree.c',
  'script.c',
  'script_fields.c',
  'script_place.c',
  'stat.c',
  'stat_csv.c',
  'stat_json.c',
  'stat_text.c',
  'svg.c',
  'syscall_text.c',
  'trace.c',
  'trace_summary.c',
  'tracepoint_text.c',
)

sources += custom_target(
  input: 'svg_script.js',
  output: 'svg_script.inc',
  command: [find_program('../../scripts/embed'), '@INPUT@'],
  capture: true,
)
