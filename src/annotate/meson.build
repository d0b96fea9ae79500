sources += files(
  'annotation.c',
  'code.c',
  has_capstone ? 'capstone.c' : 'no_capstone.c',
  'disassemble.c',
  'objdump.c',
  'sampled.c',
  'sources.c',
)
