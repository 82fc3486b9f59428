# The dual problem and the point reached, as every part of the solver reads them.
#
# With r = y - K coef - ridge * coef, a row's "up" value is r + up_offset and its "down" value is
# r + down_offset. The KKT gap is the largest up less the least down.

from libc.math cimport INFINITY

cdef struct Dual:
    const double* y
    const double* lower
    const double* upper
    const double* ridge
    const double* diagonal
    double epsilon
    double* coef
    double* residual


cdef inline double up_offset(double coef, double upper, double epsilon) noexcept nogil:
    if coef >= upper:
        return -INFINITY
    return -epsilon if coef >= 0 else epsilon


cdef inline double down_offset(double coef, double lower, double epsilon) noexcept nogil:
    if coef <= lower:
        return INFINITY
    return -epsilon if coef > 0 else epsilon


cdef inline bint is_free(const Dual* dual, Py_ssize_t row) noexcept nogil:
    return dual.coef[row] != 0 and dual.lower[row] < dual.coef[row] < dual.upper[row]
