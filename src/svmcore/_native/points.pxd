cimport cython

from svmcore._native.memory cimport Arena
from svmcore._native.tiles cimport Form, Routines


@cython.final
cdef class Points:
    cdef Form form
    cdef readonly Py_ssize_t count
    cdef readonly double work
    cdef bint is_linear
    cdef const double* data
    cdef object arrays
    cdef Arena arena
    cdef const void** staged
    cdef size_t staged_precision
    cdef const Routines* staged_routines
    cdef char* staged_memory

    cdef const double* point(self, Py_ssize_t row) noexcept nogil
    cdef void stage_run(self, Py_ssize_t run) noexcept nogil
    cdef size_t staged_size(self, const Routines* routines) noexcept nogil
    cdef size_t panel_size(self, const Routines* routines) noexcept nogil
    cdef const void* find_staged(
        self, const Routines* routines, Py_ssize_t row, char* scratch, Py_ssize_t place
    ) noexcept nogil
    cdef void pack(
        self, const Routines* routines, const Py_ssize_t* rows, Py_ssize_t first,
        Py_ssize_t count, char* scratch, void* panel
    ) noexcept nogil
