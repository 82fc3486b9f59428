cimport cython

from svmcore._native.dual cimport Active, Dual
from svmcore._native.levels cimport Level
from svmcore._native.memory cimport Arena
from svmcore._native.pairs cimport PairOptimiser
from svmcore._native.source cimport Source, Terms
from svmcore._native.tiles cimport InstructionSet, Routines
from svmcore._native.working_set cimport WorkingSet

cdef enum Status:
    REACHED  # from a part of the solve: nothing stands in the way of going on
    ROUNDING
    OUT_OF_STEPS
    OVERFLOW

cdef enum:
    MAX_DEPTH = 32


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
    cdef Level levels[MAX_DEPTH]
    cdef Active* everyone
    cdef Terms terms
    cdef bint shrinking
    cdef double tol
    cdef long long max_steps
    cdef Py_ssize_t n_moved  # in the last round

    cdef double usual_sensitivity
    cdef double drift
    cdef double noise_squared
    cdef bint errors_add_up

    cdef int run(self) except -1
    cdef int work(self) except -1 nogil
    cdef int solve(self) except -1 nogil
    cdef double target(self) noexcept nogil
    cdef double aim(self) noexcept nogil
    cdef double noise(self) noexcept nogil
    cdef Level* open_level(self, int depth) except NULL nogil
    cdef int activate(self, Active* active, const Routines* routines) except -1 nogil
    cdef int begin(self, const Routines* routines, const double* residual) except -1 nogil
    cdef void forget_rounds(self) noexcept nogil
    cdef int restart(self, const Routines* routines) except -1 nogil
    cdef void record_change(self, Active* active, Py_ssize_t p, double change) noexcept nogil
    cdef void record_moves(self) noexcept nogil
    cdef int descend(self, int depth, double floor) except -1 nogil
    cdef Status reason_to_stop(self, double gap) noexcept nogil
    cdef int do_round(self, Active* active, double gap) except -1 nogil
    cdef bint adopt_residuals(self, Active* active, double middle) noexcept nogil
    cdef bint should_shrink(self, int depth) noexcept nogil
    cdef int descend_shrunk(self, int depth, double floor) except -1 nogil
    cdef int prove(self) except -1 nogil
    cdef double find_intercept(self) noexcept nogil

    @cython.final
    cdef inline bint is_float32(self) noexcept nogil

    @cython.final
    cdef inline void add_term(self, Py_ssize_t row, double coef) noexcept nogil

    @cython.final
    cdef inline void count_error(self, double size) noexcept nogil
