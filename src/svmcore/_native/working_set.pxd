cimport cython
from libc.stdint cimport int32_t

from svmcore._native.dual cimport Active, Band, Dual
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport Extremes, Routines
from svmcore._native.totals cimport Groups

# One end of the gap, and the bins that count from it towards the other.
cdef struct End:
    const double* offsets
    double worst
    Py_ssize_t stretch  # of the worst row
    double scale
    int limit


@cython.final
cdef class WorkingSet:
    cdef Dual* dual
    cdef const Routines* float64
    cdef Arena arena
    cdef Team team
    cdef Extremes* stretches
    cdef Py_ssize_t size
    cdef Py_ssize_t usual_size
    cdef Py_ssize_t capacity
    cdef Rows members
    cdef Py_ssize_t* slots
    cdef int32_t* positions
    cdef Py_ssize_t n_free
    cdef Py_ssize_t* free_slots
    cdef int32_t* free_positions
    cdef char* is_member
    cdef Active* active
    cdef double top
    cdef double bottom
    cdef Py_ssize_t worst[4]
    cdef int n_worst
    cdef Groups groups
    cdef int32_t* candidates
    cdef short* bins
    cdef Py_ssize_t* n_found
    cdef End end
    cdef int up_cut
    cdef int down_cut
    cdef Py_ssize_t top_stretch
    cdef Py_ssize_t bottom_stretch
    cdef Py_ssize_t stride
    cdef Py_ssize_t turn

    cdef void attach(self, Dual* dual, Active* active) noexcept nogil
    cdef void activate(self, Active* active) noexcept nogil
    cdef double survey(self) except? -1 nogil
    cdef double measure_gap(self) noexcept nogil
    cdef double gather_ends(self) noexcept nogil
    cdef Py_ssize_t count_unsettled(self) noexcept nogil
    cdef Band band(self) noexcept nogil
    cdef int choose(self) except -1 nogil
    cdef void adapt(self, Py_ssize_t n_moved) noexcept nogil
    cdef int take_worst(self, bint rising, Py_ssize_t wanted) except -1 nogil
    cdef Py_ssize_t sift(self) except -1 nogil
    cdef void sift_group(self, Py_ssize_t group) noexcept nogil
    cdef inline void add(self, Py_ssize_t position) noexcept nogil
