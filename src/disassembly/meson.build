sources += files(
  has_capstone ? 'capstone.c' : 'no_capstone.c',
  'disassemble.c',
  'objdump.c',
)
