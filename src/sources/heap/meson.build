sources += files(
  'channel.c',
  'heap_source.c',
  'mapping_tree.c',
  'preload.c',
  'responders.c',
  'tracker.c',
)
