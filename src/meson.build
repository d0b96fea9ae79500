# The layers, lowest first. A folder may include only those above it; scripts/check-layers reads
# this list to enforce that.
layers = [
  'base',
  'arch',
  'records',
  'host',
  'events',
  'ring',
  'workload',
  'control',
  'perfdata',
  'elf',
  'dwarf',
  'binaries',
  'tasks',
  'unwind',
  'symbols',
  'profile',
  'annotate',
  'probes',
  'capture',
  'compare',
  'export',
  'api',
  'tui',
  'cli',
]

foreach layer : layers
  subdir(layer)
endforeach
