from svmcore._native.memory cimport Arena


cdef class RowCache:
    cdef readonly long long hits
    cdef readonly long long misses
    cdef readonly long long evictions
    cdef Py_ssize_t n_rows
    cdef size_t budget
    cdef size_t row_size
    cdef bint whole_rows
    cdef Py_ssize_t capacity
    cdef Py_ssize_t used
    cdef char** data
    cdef Py_ssize_t* newer
    cdef Py_ssize_t* older
    cdef Arena arena
    cdef list slabs
    cdef size_t slab_size
    cdef Py_ssize_t next_slab
    cdef char* spare
    cdef size_t spare_size

    cdef void shape(self, size_t row_size, bint whole_rows) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef char* find(self, Py_ssize_t row) noexcept nogil
    cdef char* claim(self, Py_ssize_t row) except NULL nogil
    cdef void unlink(self, Py_ssize_t row) noexcept nogil
    cdef void make_newest(self, Py_ssize_t row) noexcept nogil
    cdef int open_slab(self) except -1 with gil
