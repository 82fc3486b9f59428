"""The passes over a problem's rows before and after a solve.

In NumPy they would take a hundred calls, which is longer than a small solve.
"""

from libc.math cimport INFINITY, NAN, fabs, isnan

from svmcore._native.dual cimport Dual, down_offset, is_free, up_offset
from svmcore._native.lock cimport step_aside, step_back
from svmcore._native.memory cimport address

import numpy as np


cdef inline double* numbers(array, Py_ssize_t count) except? NULL:
    return <double*>address(array, sizeof(double), count)


cdef Dual read_box(problem, coef) except *:
    cdef Dual dual
    dual.count = len(coef)
    dual.coef, dual.ridge = numbers(coef, dual.count), numbers(problem.ridge, dual.count)
    dual.lower, dual.upper = numbers(problem.lower, dual.count), numbers(problem.upper, dual.count)
    return dual


def find_range(values):
    """The least and the largest value, the least size other than zero, and the count of zeros.

    The first two are NaN if any value is.
    """
    cdef Py_ssize_t i, n_zeros = 0, count = len(values)
    cdef const double* x = numbers(values, count)
    cdef double least = INFINITY, most = -INFINITY, least_size = INFINITY
    cdef bint has_nan = False
    aside = step_aside(4.0 * count)
    for i in range(count):
        least, most = min(least, x[i]), max(most, x[i])
        least_size = min(least_size, fabs(x[i]) if x[i] != 0 else INFINITY)
        n_zeros += x[i] == 0
        has_nan |= isnan(x[i])
    step_back(aside)
    return NAN if has_nan else least, NAN if has_nan else most, least_size, n_zeros


def find_box(loss):
    """A `Loss` as the dual's lower, upper and ridge; and whether coefficients can take both signs.

    Squaring the loss trades the bound C for 1/(2C) on the diagonal.
    """
    cdef Py_ssize_t i, n = len(loss.y)
    arrays = np.empty(n), np.empty(n), np.zeros(n)
    cdef double* lower = numbers(arrays[0], n)
    cdef double* upper = numbers(arrays[1], n)
    cdef double* ridge = numbers(arrays[2], n)
    cdef const double* y = numbers(loss.y, n)
    cdef const double* C = numbers(loss.C, n)
    cdef bint squared = loss.squared, by_sign = loss.is_classification
    cdef bint is_one_class = loss.is_one_class, can_fall = False, can_rise = False
    cdef double bound
    for i in range(n):
        bound = C[i]
        if squared:
            ridge[i] = 0.5 / bound if bound > 1e-300 else 0.0
            bound = INFINITY if bound > 1e-300 else 0.0
        lower[i] = 0.0 if is_one_class | (by_sign & (y[i] > 0)) else -bound
        upper[i] = 0.0 if by_sign & (y[i] < 0) else bound
        can_fall |= lower[i] < 0
        can_rise |= upper[i] > 0
    return *arrays, can_fall and can_rise


def make_feasible(problem, coef, double total, double group_total):
    """Clip to the bounds, bring the sum to `total` and each sign's within `group_total`."""
    cdef Dual dual = read_box(problem, coef)
    cdef double positive = 0, negative = 0, each, rounding
    cdef Py_ssize_t i
    for i in range(dual.count):
        dual.coef[i] = min(max(dual.coef[i], dual.lower[i]), dual.upper[i])
        positive += max(dual.coef[i], 0.0)
        negative += max(-dual.coef[i], 0.0)
    # A sum that is right but for rounding stays, or rows at a bound would come off it.
    rounding = 1e-13 * (positive + negative)
    positive -= total
    if total > 0 and positive < -rounding:
        spread(&dual, -positive, False)
        return
    each = max(min(positive, negative, group_total), 0.0)
    if positive - each > rounding:
        spread(&dual, each - positive, True)
    if negative - each > rounding:
        spread(&dual, negative - each, True)


cdef inline double room(const Dual* dual, Py_ssize_t i, double sign, bint inward) noexcept:
    return max(-sign * dual.coef[i], 0.0) if inward else dual.upper[i] - dual.coef[i]


cdef void spread(Dual* dual, double change, bint inward) noexcept:
    """Add `change` to the sum: at the free rows if they have room, or else at as few as will do.

    Coefficients move `inward` to zero, or else up to their bounds.
    """
    cdef double sign = 1 if change > 0 else -1, left = fabs(change), available = 0, step
    cdef Py_ssize_t i
    for i in range(dual.count):
        available += room(dual, i, sign, inward) * is_free(dual, i)
    cdef double share = left / available if available > left else 0.0
    for i in range(dual.count):
        step = room(dual, i, sign, inward)
        if share > 0:
            step *= share * is_free(dual, i)
        else:
            step = min(step, left)
            left -= step
        dual.coef[i] = min(max(dual.coef[i] + sign * step, dual.lower[i]), dual.upper[i])


def conclude(problem, coef, residual):
    """The KKT gap, the intercept and the fitted values.

    The intercept is the mean over the free rows, or else the middle of what the others allow.
    """
    cdef Dual dual = read_box(problem, coef)
    cdef Py_ssize_t i, n_free = 0
    targets, result = problem.y, np.empty(dual.count)
    cdef const double* y = numbers(targets, dual.count)
    cdef const double* r = numbers(residual, dual.count)
    cdef double* fitted = numbers(result, dual.count)
    cdef double epsilon = problem.epsilon, top = -INFINITY, bottom = INFINITY, total = 0, up, b
    cdef bint has_nan = False
    for i in range(dual.count):
        up = r[i] + up_offset(dual.coef[i], dual.upper[i], epsilon)
        top = max(top, up)
        bottom = min(bottom, r[i] + down_offset(dual.coef[i], dual.lower[i], epsilon))
        has_nan |= isnan(r[i])
        if is_free(&dual, i):
            total += up
            n_free += 1
    # One end is missing if a total holds every row at its bound.
    b = total / n_free if n_free else bottom if top == -INFINITY else top / 2 + bottom / 2
    for i in range(dual.count):
        fitted[i] = y[i] - r[i] + b - dual.ridge[i] * dual.coef[i]
    return NAN if has_nan else max(top - bottom, 0.0), b, result
