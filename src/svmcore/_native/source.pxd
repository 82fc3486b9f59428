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


cdef class Source:
    cdef Py_ssize_t n_rows
    cdef const Routines* routines
    cdef Team team
    cdef RowCache cache
    cdef Arena arena
    cdef Rows active
    cdef public bint can_shrink
    cdef Py_ssize_t* column_of
    cdef Rows members
    cdef int* member_columns
    cdef int block_batch
    cdef bint block_is_cache
    cdef void** block_rows
    cdef char* block
    cdef bint block_is_ready
    cdef size_t block_row_size
    cdef Py_ssize_t n_used
    cdef char** slots
    cdef Terms hits
    cdef char** hit_rows
    cdef double* sums

    cdef int set_precision(self, const Routines* routines) except -1 nogil
    cdef int activate(self, Rows active) except -1 nogil
    cdef int sum_active(self, Terms terms) except -1 nogil
    cdef int add_computed(self, Terms terms, Py_ssize_t n_stored) except -1 nogil
    cdef int sum_afresh(self, Terms terms, Rows columns, const Routines* routines) except -1 nogil
    cdef int open_block(self, Rows members, Py_ssize_t capacity) except -1 nogil
    cdef int rows_to_fetch(self, int position) noexcept nogil
    cdef bint is_cached(self, int position) noexcept nogil
    cdef int fetch_block_rows(self, const int* positions, int count) except -1 nogil
    cdef void copy_cached(self, int position, void* out) noexcept nogil
    cdef int fill_block(self, const int* positions, int count, void** out) except -1 nogil
