sources += files(
  'cfi.c',
  'entry.c',
  'form.c',
  'frames.c',
  'function_name.c',
  'layouts.c',
  'lines.c',
  'ranges.c',
  'section.c',
  'source.c',
  'unit.c',
)
