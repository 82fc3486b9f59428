"""One depth of shrinking: the rows kept and the rows set aside, each in their order."""

from svmcore._native.dual cimport Active, Band, is_unsettled
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team
from svmcore._native.tiles cimport padded

cdef enum:
    STRETCH = 1024  # rows in one task


cdef int allocate(Level* level, Py_ssize_t width, Arena arena) except -1 nogil:
    """Each level has room for all rows. What it leaves untouched takes no memory."""
    cdef Py_ssize_t n = padded(width)
    cdef double* numbers = arena.doubles(5 * n)
    cdef Py_ssize_t* indices = arena.indices(4 * n + n // STRETCH + 2)
    level.active = Active(0, indices, indices + n, numbers, numbers + n, numbers + 2 * n)
    level.before, level.aside_sums = numbers + 3 * n, numbers + 4 * n
    level.aside.index, level.origins = indices + 2 * n, indices + 3 * n
    level.kept_before = indices + 4 * n
    return 0


cdef int split(
    Level* level, Active* above, Band band, const double* coef, Team team
) except -1 nogil:
    """Fill a level with the rows above it that are unsettled, and clear the others' sums."""
    cdef Py_ssize_t k, n_stretches = (above.count + STRETCH - 1) // STRETCH
    level.above, level.band, level.coef, level.kept_before[0] = above, band, coef, 0
    team.run(count_task, level, n_stretches, 60.0 * above.count)
    for k in range(n_stretches):
        level.kept_before[k + 1] += level.kept_before[k]
    level.active.count = level.kept_before[n_stretches]
    level.aside.count = above.count - level.active.count
    for k in range(level.aside.count, padded(level.aside.count)):
        level.aside_sums[k] = 0
    return team.run(split_task, level, n_stretches, 500.0 * above.count)


cdef int merge(Level* level, Team team) except -1 nogil:
    """Hand the kept rows' state, and the others' sums, back to the level above."""
    return team.run(merge_task, level, level.above.count, 200.0 * level.above.count)


cdef void count_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Level* level = <Level*>job
    cdef Py_ssize_t k, p, count
    for k in range(first, last):
        count = 0
        for p in range(k * STRETCH, min((k + 1) * STRETCH, level.above.count)):
            count += is_unsettled(level.above, p, level.band)
        level.kept_before[k + 1] = count


cdef void split_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Level level = (<Level*>job)[0]
    cdef Active above = level.above[0], kept = level.active
    cdef Py_ssize_t p, k, start = first * STRETCH, end = min(last * STRETCH, above.count)
    cdef Py_ssize_t n_kept = level.kept_before[first]
    cdef bint stays
    for p in range(start, end):
        stays = is_unsettled(&above, p, level.band)
        k = kept.count + p - n_kept
        level.origins[k + (n_kept - k) * stays] = p  # a branch here would be a coin toss
        n_kept += stays
    for k in range(level.kept_before[first], n_kept):
        p = level.origins[k]
        kept.slots[k], kept.rows[k] = above.slots[p], above.rows[p]
        kept.residual[k], level.before[k] = above.residual[p], level.coef[above.slots[p]]
        kept.up_offset[k], kept.down_offset[k] = above.up_offset[p], above.down_offset[p]
    for k in range(start - level.kept_before[first], end - n_kept):
        level.aside.index[k], level.aside_sums[k] = above.rows[level.origins[kept.count + k]], 0


cdef void merge_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Level level = (<Level*>job)[0]
    cdef Active above = level.above[0], kept = level.active
    cdef Py_ssize_t k, p
    for k in range(first, min(last, kept.count)):
        p = level.origins[k]
        above.residual[p] = kept.residual[k]
        above.up_offset[p], above.down_offset[p] = kept.up_offset[k], kept.down_offset[k]
    for k in range(max(first, kept.count), last):
        above.residual[level.origins[k]] += level.aside_sums[k - kept.count]
