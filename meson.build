project(
  'svmimpute',
  'c',
  'cython',
  version: '0.2.0',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
if cc.get_id() == 'msvc'
  error('The vector routines need GCC or Clang. On Windows, set CC=clang-cl.')
endif

cython_args = [
  '--include-dir', meson.project_source_root() / 'src',
  '-X', 'cdivision=True,cpow=True,auto_pickle=False',
]

subdir('src/svmcore/_tiles')
subdir('src/svmcore/_native')
subdir('src/svmcore/_dense')

py.extension_module(
  'api',
  'src/svmcore/api.pyx',
  cython_args: cython_args,
  limited_api: '3.11',
  install: true,
  subdir: 'svmcore',
)

install_subdir(
  'src/svmcore',
  install_dir: py.get_install_dir(),
  exclude_directories: ['_tiles', '_native', '_dense'],
  exclude_files: ['api.pyx'],
  install_tag: 'python-runtime',
)
install_subdir('src/svmimpute', install_dir: py.get_install_dir(), install_tag: 'python-runtime')
