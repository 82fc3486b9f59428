# Only these objects get instruction-set flags, so nothing else can fault on an older CPU.
targets = {'baseline': ['-DVECTOR_BYTES=16']}
dispatch_args = []
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma']
  if get_option('emulate_avx512')
    avx512 = avx2 + ['-Wno-psabi']
    dispatch_args += '-DSVMCORE_EMULATE_AVX512'
  else
    avx512 = avx2 + ['-mavx512f', '-mavx512dq']
  endif
  targets += {'avx2': ['-DVECTOR_BYTES=32'] + avx2, 'avx512': ['-DVECTOR_BYTES=64'] + avx512}
endif

exact_args = cc.first_supported_argument('-ffp-contract=off', '/clang:-ffp-contract=off')
tile_libraries = []
foreach target, args : targets
  foreach real_bytes : ['4', '8']
    tile_libraries += static_library(
      f'tiles_@target@_@real_bytes@',
      'tiles.c',
      c_args: args + exact_args + [f'-DTARGET=@target@', f'-DREAL_BYTES=@real_bytes@'],
      gnu_symbol_visibility: 'hidden',
    )
  endforeach
endforeach

tiles_header = include_directories('.')
tiles = static_library(
  'dispatch',
  'dispatch.c',
  c_args: dispatch_args,
  link_with: tile_libraries,
  gnu_symbol_visibility: 'hidden',
)
