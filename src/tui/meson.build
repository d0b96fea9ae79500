sources += files(
  'annotation.c',
  'browser.c',
  'dialog.c',
  'flame.c',
  'outline.c',
  'rows.c',
  'search.c',
  'table.c',
  ncurses.found() ? 'terminal.c' : 'no_terminal.c',
  'top.c',
  'zoom.c',
)
