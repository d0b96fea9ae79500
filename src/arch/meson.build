sources += files(
  'arch.c',
  'arm64.c',
  'x86.c',
  'x86_decode.c',
)
