sources += files(
  'comparison.c',
  'estimate.c',
  'logarithm.c',
  'rounds.c',
  'trial.c',
)
