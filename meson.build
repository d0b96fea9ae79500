project(
  'uncork', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  # Loading eight shared libraries would take a third of a short `uncork stat`. Packagers can pass
  # -Dprefer_static=false. The Meson of Ubuntu 22.04 is too old to know the option.
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized']
    + (meson.version().version_compare('>= 0.63') ? ['prefer_static=true'] : []),
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DUNCORK_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
    '-Wno-format-nonliteral', '-Wno-format-truncation',
    '-fno-math-errno',
    # Callbacks rarely need every argument, and tables rarely set every field.
    '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
add_project_link_arguments(
  cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'),
  language: 'c',
)

# Of these two only the headers are needed: each library is loaded on first use.
has_capstone = cc.has_header('capstone/capstone.h', required: get_option('capstone'))
has_libpfm = cc.has_header('perfmon/pfmlib_perf_event.h', required: get_option('libpfm'))
ncurses = dependency('ncursesw', required: get_option('ncurses'))
summary({'capstone': has_capstone, 'libpfm': has_libpfm, 'ncurses': ncurses.found()},
        bool_yn: true)

packages = ['libelf', 'libzstd', 'zlib', 'liblzma', 'libdeflate', 'libtraceevent',
            'libxxhash']
libraries = [
  dependency('threads'),
  ncurses.partial_dependency(link_args: true, links: true),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  cc.find_library('m', static: false),
]
foreach package : packages
  found = dependency(package)
  # This release, which Debian 13 has, left some of its own objects out of libelf.a.
  if package == 'libelf' and found.version() == '0.192'
    found = dependency(package, static: false)
  endif
  libraries += found
endforeach

sources = []
cli_sources = []
subdir('src')
subdir('web')

headers = include_directories('src', 'include')
core_library = static_library('core', sources, include_directories: headers,
                              dependencies: libraries, gnu_symbol_visibility: 'hidden')
core = declare_dependency(
  link_with: core_library,
  include_directories: headers,
  dependencies: libraries,
)
program = executable('uncork', cli_sources, 'src/cli/library_memory.c', dependencies: core,
                     link_args: ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc',
                                 '-Wl,--wrap=strdup'],
                     install: true)

# Compiled in every build, so that they are linted and cannot fall behind their headers.
static_library('stand-ins', 'src/disassembly/no_capstone.c', 'src/events/no_vendor.c',
               'src/tui/no_terminal.c', include_directories: headers)

subdir('lib')
subdir('packaging')
subdir('tests/unit')
subdir('tests/fuzz')
