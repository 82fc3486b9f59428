"""The nu problems, in which the positive and the negative coefficients each have a total.

A solve starts short of the totals, with ordinary steps, which take the worst violators first:
regression under epsilon = 0, and classification under a margin that widens until the totals are
met. From then on a step stays within one group. Each group has its own level, b + epsilon or
b - epsilon. With epsilon set from those levels, the ordinary KKT gap is the larger of the groups'
own gaps, so the choice of rows, shrinking and the proof need not know of groups.
"""

from libc.math cimport INFINITY, fabs, isfinite, isinf

from svmcore._native.dual cimport AT_MOST, EXACTLY, Active, Dual
from svmcore._native.memory cimport Arena
from svmcore._native.team cimport Team

cdef double CRUMB = 1e-11  # of a total: slack below this is rounding
cdef double WIDEN_BELOW = 1.0  # the gap, in margins, from which more steps would be wasted

cdef enum:
    BLOCKED
    POSITIVE
    NEGATIVE

cdef enum:
    STRETCH = 2048  # rows in one task


cdef void open_totals(Dual* dual) noexcept nogil:
    """Set the slack of a start that is within the totals, and a first epsilon."""
    cdef double size = 0, curvature = 0
    cdef Py_ssize_t slot
    for slot in range(dual.count):
        size += fabs(dual.coef[slot]) / 2
        curvature += fabs(dual.diagonal[dual.rows[slot]]) * (dual.upper[slot] - dual.lower[slot])
    dual.slack, dual.epsilon = max(dual.total - size, 0.0), 0
    if dual.totals == EXACTLY:  # as under C = 1, if the kernel's diagonal were 1
        dual.epsilon = -max(curvature / dual.count, 1e-300)


cdef double level(double top, double bottom) noexcept nogil:
    return bottom if isinf(top) else top if isinf(bottom) else top / 2 + bottom / 2


cdef int allocate_groups(Groups* groups, Py_ssize_t n_slots, Arena arena) except -1 nogil:
    groups.stretches = <Ends*>arena.take((n_slots // STRETCH + 1) * sizeof(Ends))
    groups.sides = <unsigned char*>arena.take(2 * n_slots)
    return 0


cdef void ends_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Groups groups = (<Groups*>job)[0]
    cdef Dual dual = groups.dual[0]
    cdef Active active = groups.active[0]
    cdef Ends ends
    cdef double coef, residual
    cdef Py_ssize_t k, p, slot
    cdef int up, down
    for k in range(first, last):
        ends = Ends([-INFINITY] * 3, [INFINITY] * 3, [-1] * 3, [-1] * 3)
        for p in range(k * STRETCH, min((k + 1) * STRETCH, active.count)):
            slot, residual = active.slots[p], active.residual[p]
            coef = dual.coef[slot]
            up = (coef < dual.upper[slot]) * (POSITIVE + (coef < 0))
            down = (coef > dual.lower[slot]) * (POSITIVE + (coef <= 0))
            groups.sides[2 * p], groups.sides[2 * p + 1] = up, down
            if residual > ends.top[up]:
                ends.top[up], ends.rising[up] = residual, p
            if residual < ends.bottom[down]:
                ends.bottom[down], ends.falling[down] = residual, p
        groups.stretches[k] = ends


cdef void offsets_task(void* job, Py_ssize_t first, Py_ssize_t last, int worker) noexcept nogil:
    cdef Groups groups = (<Groups*>job)[0]
    cdef Active active = groups.active[0]
    cdef double[3] up = [-INFINITY, -groups.dual.epsilon, groups.dual.epsilon]
    cdef double[3] down = [INFINITY, -groups.dual.epsilon, groups.dual.epsilon]
    cdef Py_ssize_t p
    for p in range(first * STRETCH, min(last * STRETCH, active.count)):
        active.up_offset[p] = up[groups.sides[2 * p]]
        active.down_offset[p] = down[groups.sides[2 * p + 1]]


cdef int find_epsilon(Groups* groups, Py_ssize_t* worst, Team team) except -1 nogil:
    """Set epsilon and the offsets. List each group's worst violators, and return their count."""
    cdef Py_ssize_t k, n_rows = groups.active.count, n_stretches = (n_rows + STRETCH - 1) // STRETCH
    cdef Ends* ends = groups.stretches
    cdef int side, count = 0
    team.run(ends_task, groups, n_stretches, 120.0 * n_rows)
    for k in range(1, n_stretches):
        for side in range(3):
            if ends[k].top[side] > ends.top[side]:
                ends.top[side], ends.rising[side] = ends[k].top[side], ends[k].rising[side]
            if ends[k].bottom[side] < ends.bottom[side]:
                ends.bottom[side], ends.falling[side] = ends[k].bottom[side], ends[k].falling[side]
    set_epsilon(groups.dual, ends.top, ends.bottom)
    team.run(offsets_task, groups, n_stretches, 80.0 * n_rows)
    for k in range(4):
        worst[count] = ends.rising[POSITIVE + k] if k < 2 else ends.falling[POSITIVE + k - 2]
        count += worst[count] >= 0
    return count


cdef void set_epsilon(Dual* dual, const double* top, const double* bottom) noexcept nogil:
    if dual.slack < CRUMB * dual.total:
        dual.slack = 0
    cdef double epsilon = dual.epsilon
    if dual.slack == 0:
        epsilon = level(top[POSITIVE], bottom[POSITIVE]) - level(top[NEGATIVE], bottom[NEGATIVE])
        epsilon = epsilon / 2 if isfinite(epsilon) else dual.epsilon
        if dual.totals == AT_MOST:
            epsilon = max(epsilon, 0.0)
    elif dual.totals == AT_MOST:
        epsilon = 0
    elif isfinite(top[POSITIVE] - bottom[NEGATIVE]):
        while top[POSITIVE] - bottom[NEGATIVE] - 2 * epsilon < -WIDEN_BELOW * epsilon:
            epsilon *= 2
    else:
        dual.slack = 0  # a class is at its bounds, so only rounding is left
    dual.epsilon = epsilon
