from svmcore._native.dual cimport Active, Band
from svmcore._native.memory cimport Arena
from svmcore._native.source cimport Rows
from svmcore._native.team cimport Team

cdef struct Level:
    Active active
    double* before  # the kept rows' coefficients on entry
    Rows aside
    double* aside_sums
    Py_ssize_t* origins  # places a level up: of the kept rows, and then of those set aside
    Py_ssize_t* kept_before  # each stretch of the level above
    Active* above
    Band band
    const double* coef

cdef int allocate(Level* level, Py_ssize_t width, Arena arena) except -1 nogil
cdef int split(
    Level* level, Active* above, Band band, const double* coef, Team team
) except -1 nogil
cdef int merge(Level* level, Team team) except -1 nogil
