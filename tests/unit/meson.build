cmocka = dependency('cmocka', required: false, static: false)
# As an oracle.
libdw = dependency('libdw', required: false, static: false)

unit_tests = [
  'base',
  'counts',
  'disassemble',
  'dwarf',
  'estimate',
  'epilogue',
  'events',
  'jit',
  'kallsyms',
  'many_cpus',
  'names',
  'order',
  'passes',
  'python_reader',
  'records',
  'ring',
  'seccomp',
  'secrets',
  'space',
  'stack_table',
  'user_reads',
  'waits',
]

if cmocka.found() and libdw.found()
  programs = []
  foreach name : unit_tests
    programs += executable(
      'test_' + name, 'test_@0@.c'.format(name),
      name == 'seccomp' ? shim_seccomp : [],
      dependencies: [core, cmocka] + (name == 'dwarf' ? [libdw] : []),
      build_by_default: false,
    )
  endforeach
  alias_target('unit-tests', programs)
endif
