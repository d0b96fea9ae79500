sources += files(
  'folded_input.c',
  'folded_names.c',
  'lines.c',
  'script_frame.c',
  'script_head.c',
  'script_input.c',
  'script_words.c',
)
