shim_seccomp = files('seccomp.c')

# The library that --heap preloads. It runs in other people's programs, some of them linked with
# musl, so it gets none of the instrumentation or hardening of this build.
shim = shared_module(
  'uncork-heap',
  files('blocks.c', 'exec.c', 'extensions.c', 'interpreter.c', 'malloc.c', 'mappings.c', 'next.c',
        'operators.c', 'sampler.c', 'sandbox.c', 'syscalls.c', 'writer.c'),
  shim_seccomp,
  include_directories: include_directories('../../..'),
  c_args: ['-U_FORTIFY_SOURCE', '-fno-stack-protector', '-fno-sanitize=all',
           '-fasynchronous-unwind-tables', cc.get_supported_arguments('-mno-outline-atomics')],
  link_args: ['-Wl,--build-id,--strip-debug,-z,now',
              cc.get_supported_link_arguments('-Wl,-z,nopack-relative-relocs')],
  dependencies: cc.find_library('dl', static: false),
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
)
sources += custom_target(input: shim, output: 'heap_shim.inc', capture: true,
                         command: [find_program('../../../../scripts/embed'), '@INPUT@'])
