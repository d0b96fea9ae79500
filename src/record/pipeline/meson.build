sources += files(
  'interpreted_symbolizer.c',
  'jit_symbolizer.c',
  'live_unwinder.c',
  'pipeline.c',
  'rewriter.c',
  'round_queue.c',
  'symbolizer.c',
  'unwinder_pool.c',
  'wait_rewriter.c',
)
