sources += files(
  'cpu_time.c',
  'cpus.c',
  'descendants.c',
  'host.c',
  'kernel.c',
  'maps.c',
  'mounts.c',
  'namespaces.c',
  'pmu.c',
  'privileges.c',
  'sockets.c',
  'syscalls.c',
  'thread_stack.c',
  'threads.c',
  'topology.c',
  'tracefs.c',
)

sources += custom_target(
  output: 'syscall_names.inc',
  command: [find_program('../../scripts/list-syscalls'), cc.cmd_array()],
  capture: true,
)
