# For Cython only: api.pxd declares what can be cimported. Nothing here is callable from Python.
