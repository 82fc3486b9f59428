cimport cython

from svmcore._native.dual cimport Dual
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows


@cython.final
cdef class WorkingSet:
    cdef const Dual* dual
    cdef Arena arena
    cdef Rows members
    cdef Py_ssize_t capacity
    cdef Py_ssize_t* kept
    cdef char* is_member
    cdef double* up_offset
    cdef double* down_offset
    cdef Rows active
    cdef double* up
    cdef double* down
    cdef double top
    cdef double bottom
    cdef int* candidates
    cdef short* bins
    cdef int up_cut
    cdef int down_cut

    cdef void attach(self, const Dual* dual) noexcept nogil
    cdef void note_move(self, Py_ssize_t row) noexcept nogil
    cdef double survey(self, Rows active) noexcept nogil
    cdef Py_ssize_t count_unsettled(self) noexcept nogil
    cdef bint is_unsettled(self, Py_ssize_t position) noexcept nogil
    cdef void forget(self) noexcept nogil
    cdef void choose(self) noexcept nogil
    cdef void take_worst(
        self, const double* values, double worst, double best, Py_ssize_t wanted, int* last_cut
    ) noexcept nogil
    cdef void add(self, Py_ssize_t row) noexcept nogil
