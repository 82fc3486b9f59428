from libc.stdint cimport int32_t

from svmcore._native.memory cimport Arena
from svmcore._native.tiles cimport Form, Routines


cdef class Points:
    cdef Form form
    cdef readonly Py_ssize_t count
    cdef readonly double work
    cdef bint is_linear
    cdef const double* data
    cdef const Py_ssize_t* where
    cdef object arrays

    cdef const double* point(self, Py_ssize_t row) noexcept nogil
    cdef size_t panel_size(self, const Routines* routines) noexcept nogil
    cdef void pack(
        self, const Routines* routines, const Py_ssize_t* rows, Py_ssize_t first,
        Py_ssize_t count, void* panel
    ) noexcept nogil


cdef class Staged:
    cdef Points points
    cdef const Routines* routines
    cdef Py_ssize_t stride
    cdef char* values
    cdef int32_t* features
    cdef Arena arena

    cdef void put(self, Py_ssize_t slot, const double* point) noexcept nogil
    cdef void evaluate(
        self, Py_ssize_t first, int count, const void* panel, int lanes, void** out
    ) noexcept nogil
