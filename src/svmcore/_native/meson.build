libm = cc.find_library('m', required: false)

foreach name : [
  'tiles', 'memory', 'team', 'cache', 'points', 'source', 'tile_source', 'row_source', 'sparse',
  'box', 'totals', 'working_set', 'pairs', 'levels', 'smo', 'votes', 'classifiers',
  'batches', 'coordinates', 'expansion', 'groups',
]
  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_args,
    include_directories: tiles_header,
    link_with: name == 'tiles' ? [tiles] : [],
    dependencies: libm,
    limited_api: '3.11',
    install: true,
    subdir: 'svmcore/_native',
  )
endforeach

py.install_sources('__init__.py', '__init__.pyi', subdir: 'svmcore/_native')
