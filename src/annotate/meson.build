sources += files(
  'annotation.c',
  'code.c',
  'disassemble.c',
  'objdump.c',
  'sampled.c',
  'sources.c',
)
