foreach name : ['conditioning', 'products']
  routines = []
  foreach target, args : targets
    routines += static_library(
      f'@name@_@target@',
      name + '.c',
      c_args: args + cc.get_supported_arguments('-fno-math-errno') + [f'-DTARGET=@target@'],
      gnu_symbol_visibility: 'hidden',
    )
  endforeach

  py.extension_module(
    name,
    name + '.pyx',
    cython_args: cython_args,
    link_with: routines,
    dependencies: libm,
    limited_api: '3.11',
    install: true,
    subdir: 'svmcore/_native',
  )
endforeach
