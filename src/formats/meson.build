sources += files(
  'chrome_trace.c',
  'excerpts.c',
  'firefox.c',
  'folded.c',
  'json.c',
  'link_address.c',
  'page.c',
  'page_comparison.c',
  'page_data.c',
  'page_heap.c',
  'page_inputs.c',
  'page_processes.c',
  'page_waits.c',
  'pprof.c',
  'rows.c',
  'speedscope.c',
  'svg.c',
  'writing.c',
)

sources += custom_target(
  input: 'svg_script.js',
  output: 'svg_script.inc',
  command: [find_program('../../scripts/embed'), '@INPUT@'],
  capture: true,
)
