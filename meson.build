project(
  'svmimpute',
  'c',
  'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
if cc.get_id() == 'msvc'
  error('The vector routines need GCC or Clang. On Windows, set CC=clang-cl.')
endif

subdir('src/svmcore/_tiles')
subdir('src/svmcore/_native')

install_subdir(
  'src/svmcore',
  install_dir: py.get_install_dir(),
  exclude_directories: ['_tiles', '_native'],
  install_tag: 'python-runtime',
)
install_subdir('src/svmimpute', install_dir: py.get_install_dir(), install_tag: 'python-runtime')
