# What is installed beside the command and the library.
data = get_option('datadir')
python = find_program('python3', native: true)

install_data('completions/uncork.bash', rename: 'uncork',
             install_dir: data / 'bash-completion/completions')
install_data('completions/_uncork', install_dir: get_option('zsh_dir'))
install_data('completions/uncork.fish', install_dir: data / 'fish/vendor_completions.d')

install_subdir('../docs', strip_directory: true, install_dir: data / 'doc/uncork')

python_dir = get_option('python_dir')
if python_dir == ''
  python_dir = run_command(python, files('python_dir.py'), get_option('prefix'),
                           check: true).stdout().strip()
endif
install_data('../python/uncork.py', install_dir: python_dir)

subdir('man')
