sources += files(
  'clocks.c',
  'cputime.c',
  'debt.c',
  'fine_sampler.c',
  'gaps.c',
  'ledger.c',
  'pools.c',
  'tails.c',
  'task_table.c',
)
