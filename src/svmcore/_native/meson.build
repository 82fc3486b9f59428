cython_args = [
  '--include-dir', meson.project_source_root() / 'src',
  '-X', 'cdivision=True,cpow=True,auto_pickle=False,freethreading_compatible=True',
]

foreach name : [
  'tiles', 'memory', 'team', 'cache', 'points', 'source', 'tile_source',
  'working_set', 'pairs', 'smo', 'expansion',
]
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_args,
    include_directories: tiles_header,
    link_with: name == 'tiles' ? [tiles] : [],
    dependencies: cc.find_library('m', required: false),
    limited_api: '3.11',
    install: true,
    subdir: 'svmcore/_native',
  )
endforeach

py.install_sources('__init__.py', subdir: 'svmcore/_native')
