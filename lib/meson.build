# libuncork. Both kinds are made of one object: the public functions and as much of the command's
# code as they need, with every other symbol local, so that none can clash with a program's.
api = static_library('api', api_sources, include_directories: headers, dependencies: libraries,
                     gnu_symbol_visibility: 'hidden')
# See src/api/wrapping.h.
wraps = []
foreach name : ['pthread_create', 'malloc', 'calloc', 'realloc', 'reallocarray', 'posix_memalign',
                'strdup', 'strndup', 'vasprintf', 'free', 'open64', 'openat64', 'mkostemp64',
                'syscall', 'close', 'fdopendir', 'closedir', 'fclose', 'mmap64', 'munmap',
                'elf_begin', 'elf_memory', 'elf_end', 'ZSTD_createDCtx', 'ZSTD_decompressStream',
                'ZSTD_freeDCtx', 'tep_alloc', 'tep_free']
  wraps += '-Wl,--wrap=' + name
endforeach
linked = custom_target(
  input: [api, core_library],
  output: 'linked.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', wraps,
            '-Wl,--whole-archive', '@INPUT0@', '-Wl,--no-whole-archive', '@INPUT1@', '-liberty'],
)
object = custom_target(
  input: linked,
  output: 'uncork.o',
  command: [find_program('objcopy'), '--wildcard', '--keep-global-symbol=uncork_events_*',
            '--keep-global-symbol=uncork_recording_*', '--keep-global-symbol=uncork_workload_*',
            '@INPUT@', '@OUTPUT@'],
)

needs = [dependency('threads'), cc.find_library('m', static: false)]
foreach name : packages
  needs += dependency(name, static: false)
endforeach

shared = shared_library(
  'uncork', object,
  dependencies: needs,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libuncork.map',
  link_depends: 'libuncork.map',
  link_language: 'c',
  version: meson.project_version(),
  install: true,
)
static_library('uncork', object, link_language: 'c', install: true)
install_headers('../include/uncork/region.h', '../include/uncork/uncork.h', subdir: 'uncork')
install_subdir('../include/uncork/region', install_dir: get_option('includedir') / 'uncork')
import('pkgconfig').generate(shared, description: 'Count events, and read perf.data',
                             requires_private: packages, libraries_private: ['-lm', '-pthread'])
