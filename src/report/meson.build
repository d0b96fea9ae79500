sources += files(
  'annotation.c',
  'comparison_json.c',
  'comparison_text.c',
  'description.c',
  'diff.c',
  'diff_svg.c',
  'quality.c',
  'quantity.c',
  'report.c',
  'report_tree.c',
  'top_text.c',
)
