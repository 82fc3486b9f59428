from svmcore._native.dual cimport Dual
from svmcore._native.memory cimport Arena
from svmcore._native.pairs cimport PairOptimiser
from svmcore._native.source cimport Rows, Source, Terms
from svmcore._native.tiles cimport InstructionSet, Routines
from svmcore._native.working_set cimport WorkingSet

cdef enum Status:
    REACHED  # from a part of the solve: nothing stands in the way of going on
    ROUNDING
    OUT_OF_STEPS
    OVERFLOW


cdef class Smo:
    cdef readonly long long n_steps
    cdef Dual dual
    cdef Source source
    cdef WorkingSet working_set
    cdef PairOptimiser pairs
    cdef Arena arena
    cdef object arrays
    cdef const InstructionSet* instructions
    cdef const Routines* first_precision
    cdef Rows everyone
    cdef Terms terms
    cdef Py_ssize_t* spare_rows
    cdef double* spare_coef
    cdef double tol
    cdef long long max_steps

    cdef const double* sensitivity
    cdef double usual_sensitivity
    cdef double drift
    cdef double noise_squared

    cdef int solve(self) except -1 nogil
    cdef bint is_float32(self) noexcept nogil
    cdef double noise(self) noexcept nogil
    cdef int restart(self, const Routines* routines) except -1 nogil
    cdef void add_term(self, Py_ssize_t row, double coef) noexcept nogil
    cdef void record_change(self, Py_ssize_t row, double change) noexcept nogil
    cdef int apply_changes(self, Rows active) except -1 nogil
    cdef void subtract_sums(self, Rows rows) noexcept nogil
    cdef int descend(self, Rows active, double target) except -1 nogil
    cdef Status reason_to_stop(self, double gap) noexcept nogil
    cdef int do_round(self, Rows active, double gap) except -1 nogil
    cdef bint should_shrink(self, Rows active) noexcept nogil
    cdef int descend_shrunk(self, Rows active, double target) except -1 nogil
    cdef int prove(self) except -1 nogil
