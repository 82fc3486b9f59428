conditioners = []
foreach target, args : targets
  conditioners += static_library(
    f'conditioning_@target@',
    'conditioning.c',
    c_args: args + cc.get_supported_arguments('-fno-math-errno') + [f'-DTARGET=@target@'],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

py.extension_module(
  'conditioning',
  'conditioning.pyx',
  cython_args: cython_args,
  link_with: conditioners,
  dependencies: libm,
  limited_api: '3.11',
  install: true,
  subdir: 'svmcore/_native',
)
