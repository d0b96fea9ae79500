sources += files(
  'filter.c',
  'folded_input.c',
  'merge.c',
  'merge_event.c',
  'quality.c',
  'session.c',
  'tally.c',
  'weights.c',
)
