sources += files(
  'arena.c',
  'build_id.c',
  'common.c',
  'error.c',
  'escape.c',
  'guarded_call.c',
  'guarded_path.c',
  'hash.c',
  'index.c',
  'intern.c',
  'io.c',
  'map.c',
  'out_of_memory.c',
  'output.c',
  'progress.c',
  'secrets.c',
  'shortage.c',
  'sparse.c',
  'text.c',
  'tty.c',
  'workers.c',
)

features = configuration_data()
features.set10('HAVE_CAPSTONE', has_capstone)
features.set10('HAVE_LIBPFM', has_libpfm)
features.set10('HAVE_NCURSES', ncurses.found())
configure_file(output: 'features.h', configuration: features)
