# One depth of shrinking: the rows kept, their coefficients on entry, and the rows set aside.

from svmcore._native.dual cimport Active
from svmcore._native.source cimport Rows

cdef struct Level:
    Active active
    double* before
    Rows aside
    double* aside_sums
    Py_ssize_t* origins  # places a level up: of the kept from the front, and the rest from the back


cdef inline void split(
    Level* level, const Active* above, Py_ssize_t n_kept, const double* coef
) noexcept nogil:
    """Fill a level from the one above it, as `origins` says."""
    cdef Active* kept = &level.active
    cdef Py_ssize_t k, p
    kept.count, level.aside.count = n_kept, above.count - n_kept
    for k in range(kept.count):
        p = level.origins[k]
        kept.slots[k], kept.rows[k] = above.slots[p], above.rows[p]
        kept.residual[k], level.before[k] = above.residual[p], coef[above.slots[p]]
        kept.up_offset[k], kept.down_offset[k] = above.up_offset[p], above.down_offset[p]
    for k in range(level.aside.count):
        level.aside.index[k] = above.rows[level.origins[above.count - 1 - k]]


cdef inline void merge(const Level* level, Active* above) noexcept nogil:
    cdef const Active* kept = &level.active
    cdef Py_ssize_t k, p
    for k in range(kept.count):
        p = level.origins[k]
        above.residual[p] = kept.residual[k]
        above.up_offset[p], above.down_offset[p] = kept.up_offset[k], kept.down_offset[k]
    for k in range(level.aside.count):
        above.residual[level.origins[above.count - 1 - k]] += level.aside_sums[k]
