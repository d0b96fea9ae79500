sources += files(
  'call_tree.c',
  'cell.c',
  'filter.c',
  'flame.c',
  'folded_input.c',
  'merge.c',
  'profile.c',
  'ranking.c',
  'session.c',
  'sites.c',
  'tally.c',
)
