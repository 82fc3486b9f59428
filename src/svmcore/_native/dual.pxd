# The dual problem and the point reached, as every part of the solver reads them.
#
# With r = y - K coef - ridge * coef, a row's "up" value is r + up_offset and its "down" value is
# r + down_offset. The KKT gap is the largest up less the least down.
#
# A nu problem has two groups, the positive and the negative coefficients, each with a total. Then
# epsilon is no longer given, but is the multiplier of those totals: see totals.pyx.

from libc.math cimport INFINITY

cdef enum Totals:
    NO_TOTALS
    AT_MOST  # nu-regression; epsilon is the tube's half width
    EXACTLY  # nu-classification; -epsilon is the margin

# Arrays have a *slot* for each row of the problem; `rows` names each slot's row of the matrix.
cdef struct Dual:
    Py_ssize_t count
    Py_ssize_t* rows
    double* y
    double* lower
    double* upper
    double* ridge
    double* coef
    const double* diagonal  # by row of the matrix, as is the next
    const double* sensitivity
    double epsilon
    Totals totals
    double total  # of each group
    double slack  # what each group still lacks of it

# The slots that are not set aside, in order, with what each round reads of them all. The arrays
# of numbers are padded to whole panels.
cdef struct Active:
    Py_ssize_t count
    Py_ssize_t* slots
    Py_ssize_t* rows
    double* residual
    double* up_offset
    double* down_offset

# The gap, less a fringe at each end.
cdef struct Band:
    double low
    double high


cdef inline double up_offset(double coef, double upper, double epsilon) noexcept nogil:
    if coef >= upper:
        return -INFINITY
    return -epsilon if coef >= 0 else epsilon


cdef inline double down_offset(double coef, double lower, double epsilon) noexcept nogil:
    if coef <= lower:
        return INFINITY
    return -epsilon if coef > 0 else epsilon


cdef inline void set_offsets(const Dual* dual, Active* active, Py_ssize_t p) noexcept nogil:
    cdef Py_ssize_t slot = active.slots[p]
    active.up_offset[p] = up_offset(dual.coef[slot], dual.upper[slot], dual.epsilon)
    active.down_offset[p] = down_offset(dual.coef[slot], dual.lower[slot], dual.epsilon)


cdef inline bint is_free(const Dual* dual, Py_ssize_t slot) noexcept nogil:
    return dual.coef[slot] != 0 and dual.lower[slot] < dual.coef[slot] < dual.upper[slot]


cdef inline bint is_unsettled(const Active* active, Py_ssize_t p, Band band) noexcept nogil:
    """Whether the row is free, or violates the conditions with more than a few outliers."""
    cdef bint could_rise = active.residual[p] + active.up_offset[p] >= band.low
    return could_rise | (active.residual[p] + active.down_offset[p] <= band.high)


cdef inline bint moves_in_groups(const Dual* dual) noexcept nogil:
    return dual.totals != NO_TOTALS and dual.slack == 0
