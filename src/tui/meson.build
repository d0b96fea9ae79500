sources += files(
  'annotation.c',
  'browser.c',
  'dialog.c',
  'flame.c',
  'outline.c',
  'rows.c',
  'search.c',
  'table.c',
  'terminal.c',
  'top.c',
  'zoom.c',
)
