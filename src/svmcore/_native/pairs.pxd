cimport cython

from svmcore._native.dual cimport Dual
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows, Source
from svmcore._native.working_set cimport WorkingSet


@cython.final
cdef class PairOptimiser:
    cdef Source source
    cdef Arena arena
    cdef WorkingSet working_set
    cdef Dual* dual
    cdef Rows members
    cdef size_t size
    cdef int width
    cdef double* coef
    cdef double* lower
    cdef double* upper
    cdef void* residual
    cdef int n_groups
    cdef bint may_shrink_totals
    cdef void* up_offset[2]
    cdef void* down_offset[2]
    cdef void* diagonal
    cdef double* ridge
    cdef double* before
    cdef double* sensitivity
    cdef void* zeros
    cdef double middle
    cdef int cursor
    cdef double travel
    cdef double reach

    cdef long long optimise(
        self, double middle, double target, long long max_steps
    ) except -1 nogil
    cdef double overshoot(self) noexcept nogil
    cdef double drift(self) noexcept nogil
    cdef int load(self) except -1 nogil
    cdef inline void load_member(self, int position) noexcept nogil
    cdef int store(self) except -1 nogil
    cdef inline void store_member(self, int position) noexcept nogil
    cdef void set_offsets(self, int position) noexcept nogil
    cdef int select(self, int group) noexcept nogil
    cdef void* row(self, int position) except NULL nogil
    cdef double violation(self, int position) noexcept nogil
    cdef int likely_next(self, int* positions, int wanted) noexcept nogil
    cdef double move(self, int i, int j, double step) noexcept nogil
