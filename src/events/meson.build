sources += files(
  'attr_text.c',
  'descriptors.c',
  'event.c',
  'evlist.c',
  'explain.c',
  'modifiers.c',
  'names.c',
  'open.c',
  'parse.c',
  'resolve.c',
  'terms.c',
  'vendor.c',
)
