fuzz_targets = files('commands.c', 'fuzz.c', 'heap.c', 'names.c', 'readers.c', 'regions.c',
                     'outer_stacks.c', 'python.c', 'tracepoints.c', 'unwind.c', 'v8.c',
                     'hotspot.c', 'waits.c')
fuzz_links = ['-Wl,--wrap=open_regular_file,--wrap=open_regular_file_guarded',
              '-Wl,--wrap=mmap64,--wrap=munmap,--wrap=tep_parse_event']

# `make fuzz` instruments everything for libFuzzer. Any other build can replay inputs.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  fuzz_program = 'fuzzer'
  fuzz_links += '-fsanitize=fuzzer'
else
  fuzz_program = 'replay'
  fuzz_targets += files('replay.c')
endif

command_sources = []
foreach source : cli_sources
  if import('fs').name(source) != 'main.c'
    command_sources += source
  endif
endforeach

executable(
  fuzz_program, fuzz_targets,
  objects: program.extract_objects(command_sources),
  dependencies: core,
  link_args: fuzz_links,
  build_by_default: false,
)
