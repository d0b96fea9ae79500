sources += files(
  'comparison.c',
  'estimate.c',
  'rounds.c',
  'trial.c',
)
