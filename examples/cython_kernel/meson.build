project('histogram-svm', 'c', 'cython', meson_version: '>=1.3')

py = import('python').find_installation(pure: false)

# Cython finds svmcore/api.pxd in the installed package. Nothing is linked: the functions are
# looked up when this module is imported.
py.extension_module('histogram_svm', 'histogram_svm.pyx', limited_api: '3.11', install: true)
