cimport cython

from svmcore._native.dual cimport Dual
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows, Source


@cython.final
cdef class PairOptimiser:
    cdef Source source
    cdef Arena arena
    cdef const Dual* dual
    cdef Rows members
    cdef size_t size
    cdef int width
    cdef double* coef
    cdef double* lower
    cdef double* upper
    cdef void* residual
    cdef void* up_offset
    cdef void* down_offset
    cdef void* diagonal
    cdef double* ridge
    cdef int capacity

    cdef long long optimise(
        self, const Dual* dual, Rows members, double middle, double target, long long max_steps
    ) except -1 nogil
    cdef int load(self, double middle) except -1 nogil
    cdef void set_offsets(self, int position) noexcept nogil
    cdef void* row(self, int position) except NULL nogil
    cdef int likely_next(self, int* positions, int wanted) noexcept nogil
    cdef double move(self, int i, int j, double step) noexcept nogil
