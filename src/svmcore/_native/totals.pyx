"""The nu problems, in which the positive and the negative coefficients each have a total.

A solve starts short of the totals, with ordinary steps, which take the worst violators first:
regression under epsilon = 0, and classification under a margin that widens until the totals are
met. From then on a step stays within one group. Each group has its own level, b + epsilon or
b - epsilon. With epsilon set from those levels, the ordinary KKT gap is the larger of the groups'
own gaps, so the choice of rows, shrinking and the proof need not know of groups.
"""

from libc.math cimport INFINITY, fabs, isfinite, isinf

from svmcore._native.dual cimport AT_MOST, EXACTLY, Active, Dual, set_offsets

cdef double CRUMB = 1e-11  # of a total: slack below this is rounding
cdef double WIDEN_BELOW = 1.0  # the gap, in margins, from which more steps would be wasted

cdef enum:
    BLOCKED
    POSITIVE
    NEGATIVE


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


cdef int find_epsilon(Dual* dual, Active* active, Py_ssize_t* worst) noexcept nogil:
    """Set epsilon and the offsets. List each group's worst violators, and return their count."""
    cdef double top[3]
    cdef double bottom[3]
    cdef Py_ssize_t ends[6]
    cdef double coef, residual, epsilon
    cdef Py_ssize_t p, slot
    cdef int side, count = 0
    for side in range(3):
        top[side], bottom[side], ends[side], ends[3 + side] = -INFINITY, INFINITY, -1, -1
    for p in range(active.count):
        slot, residual = active.slots[p], active.residual[p]
        coef = dual.coef[slot]
        side = (coef < dual.upper[slot]) * (POSITIVE + (coef < 0))
        if residual > top[side]:
            top[side], ends[side] = residual, p
        side = (coef > dual.lower[slot]) * (POSITIVE + (coef <= 0))
        if residual < bottom[side]:
            bottom[side], ends[3 + side] = residual, p
    if dual.slack < CRUMB * dual.total:
        dual.slack = 0
    epsilon = dual.epsilon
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
    if epsilon != dual.epsilon or dual.slack == 0 or dual.totals == AT_MOST:
        dual.epsilon = epsilon
        for p in range(active.count):
            set_offsets(dual, active, p)
    for side in range(6):
        if side % 3 != BLOCKED and ends[side] >= 0:
            worst[count] = ends[side]
            count += 1
    return count
