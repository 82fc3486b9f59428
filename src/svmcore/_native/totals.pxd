from svmcore._native.dual cimport Active, Dual
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team

# For each side, the row that most wants to rise and the one that most wants to fall, or -1.
cdef struct Ends:
    double top[3]
    double bottom[3]
    Py_ssize_t rising[3]
    Py_ssize_t falling[3]

cdef struct Groups:
    Dual* dual
    Active* active
    Ends* stretches
    unsigned char* sides  # two for each row: on which it would rise, and fall


cdef void open_totals(Dual* dual) noexcept nogil
cdef int allocate_groups(Groups* groups, Py_ssize_t n_slots, Arena arena) except -1 nogil
cdef int find_epsilon(Groups* groups, Py_ssize_t* worst, Team team) except -1 nogil
