from libc.stdint cimport int32_t

from svmcore._native.cache cimport RowCache
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport Routines

cdef struct Rows:
    Py_ssize_t* index
    Py_ssize_t count

# The weighted sum of kernel rows: coef[i] times row index[i].
cdef struct Terms:
    Py_ssize_t* index
    double* coef
    Py_ssize_t count

# Rows in memory, with their weights and the sums that they go to.
cdef struct Combination:
    const Routines* routines
    char** rows
    const double* coef
    Py_ssize_t count
    Py_ssize_t width
    double* sums


cdef class Source:
    cdef Py_ssize_t n_rows
    cdef Py_ssize_t width
    cdef bint can_shrink
    cdef const Routines* routines
    cdef Team team
    cdef RowCache cache
    cdef Arena arena
    cdef Rows active
    cdef Rows members
    cdef const int32_t* member_columns
    cdef int block_batch
    cdef bint block_is_cache
    cdef void** block_rows
    cdef char* block
    cdef bint block_is_ready
    cdef size_t block_row_size
    cdef Py_ssize_t n_used
    cdef Py_ssize_t n_uncached
    cdef char** slots
    cdef double* hit_coef

    cdef int activate(self, Rows active, const Routines* routines, bint is_whole) except -1 nogil
    cdef int add_active(self, Terms terms, double* sums) except -1 nogil
    cdef int add_rows(self, Combination combination) except -1 nogil
    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored, double* sums) except -1 nogil
    cdef int add_afresh(
        self, Terms terms, Rows columns, const Routines* routines, double* sums
    ) except -1 nogil
    cdef int open_block(
        self, Rows members, const int32_t* columns, Py_ssize_t capacity
    ) except -1 nogil
    cdef int rows_to_fetch(self, int position) noexcept nogil
    cdef bint is_cached(self, int position) noexcept nogil
    cdef int fetch_block_rows(self, const int* positions, int count) except -1 nogil
    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil
