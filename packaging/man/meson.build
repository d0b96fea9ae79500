# The pages come from what uncork says of itself. A cross build runs the new one through its
# exe_wrapper, or else a native one of the same version.
if meson.can_run_host_binaries()
  describer = program
  has_describer = true
else
  describer = find_program('uncork', native: true, version: '==' + meson.project_version(),
                           required: get_option('man'))
  has_describer = describer.found()
endif
has_pages = has_describer and not get_option('man').disabled()
summary('man', has_pages, bool_yn: true)
if not has_pages
  subdir_done()
endif

description = custom_target(output: 'commands.json', command: [describer, '--describe'],
                            capture: true)
foreach section, job : {
  'man1': ['command_pages.py', [description, 'uncork.1.in']],
  'man3': ['library_pages.py', ['../../include/uncork/uncork.h', '../../include/uncork/region.h']],
}
  custom_target(
    input: job[1],
    output: section,
    command: [python, '-B', files(job[0]), '@OUTPUT@', meson.project_version(),
              get_option('prefix') / data / 'doc/uncork', '@INPUT@'],
    depend_files: 'roff.py',
    install: true,
    install_dir: get_option('mandir'),
  )
endforeach
