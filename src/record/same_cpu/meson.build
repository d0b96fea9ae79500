sources += files(
  'obstacles.c',
  'paused_thread.c',
  'proof.c',
  'readers.c',
  'ring_observer.c',
  'same_cpu.c',
  'snapshot.c',
  'snapshot_store.c',
  'switch_log.c',
)
