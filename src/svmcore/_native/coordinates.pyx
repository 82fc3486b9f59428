"""Dual coordinate descent under the linear kernel: a step costs one row's non-zeros.

One coefficient cannot move alone while their sum stays zero, so the sum is only penalised. Its
multiplier, the intercept, is corrected after each pass: the method of multipliers.
"""

from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t

from svmcore._native.dual cimport down_offset, up_offset
from svmcore._native.memory cimport Arena, address
from svmcore._native.sparse cimport SparsePoint, SparsePoints, add_point, dot
from svmcore._native.team cimport Team

# The penalty on the sum, over the mean squared norm. More makes the rows look alike, and less
# makes the intercept slow.
cdef double PENALTY = 0.02


cdef void shuffle(Py_ssize_t* order, Py_ssize_t count, uint64_t* state) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(1, count):
        state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
        j = (state[0] >> 32) * <uint64_t>(i + 1) >> 32
        order[i], order[j] = order[j], order[i]


def descend_coordinates(
    SparsePoints points, rows, problem, coef, double tol, double max_passes, Team team
):
    """Improve `coef` in place until no row of `rows` is more than `tol` from its conditions.

    Returns the number of steps. The sum of `coef` is then near zero.
    """
    cdef Py_ssize_t k, slot, n = len(rows), size = sizeof(double), n_active = n, n_kept
    cdef const Py_ssize_t* where = <Py_ssize_t*>address(rows, sizeof(Py_ssize_t), n)
    cdef const double* y = <double*>address(problem.y, size, n)
    cdef const double* lower = <double*>address(problem.lower, size, n)
    cdef const double* upper = <double*>address(problem.upper, size, n)
    cdef const double* ridge = <double*>address(problem.ridge, size, n)
    cdef double* beta = <double*>address(coef, size, n)
    cdef double epsilon = problem.epsilon, penalty = 0, total = 0, intercept = 0
    cdef double slope, violation, worst, last_worst = INFINITY, curvature, moved
    cdef Arena arena = Arena()
    cdef double* weights = <double*>arena.zeroed(points.n_features * size)
    cdef Py_ssize_t* order = arena.indices(n)
    cdef const SparsePoint* point
    cdef long long n_steps = 0, n_visits = 0
    cdef uint64_t state = 0
    cdef bint saw_all
    with nogil:
        for slot in range(n):
            order[slot], point = slot, &points.points[where[slot]]
            penalty += PENALTY * point.squared_norm / n
            total += beta[slot]
            if beta[slot] != 0:
                add_point(point, beta[slot], weights)
        while penalty > 0 and n_visits < max_passes * n:
            shuffle(order, n_active, &state)
            worst, n_kept, saw_all = 0, 0, n_active == n
            for k in range(n_active):
                slot = order[k]
                point = &points.points[where[slot]]
                slope = y[slot] - dot(point, weights) - ridge[slot] * beta[slot]
                slope -= intercept + penalty * total
                violation = max(
                    slope + up_offset(beta[slot], upper[slot], epsilon),
                    -slope - down_offset(beta[slot], lower[slot], epsilon),
                )
                if violation > -last_worst:  # otherwise it sits out until the others are done
                    order[k], order[n_kept] = order[n_kept], slot
                    n_kept += 1
                worst = max(worst, violation)
                if violation > tol / 4:
                    curvature = point.squared_norm + ridge[slot] + penalty
                    moved = beta[slot] + slope / curvature
                    moved -= min(max(moved, -epsilon / curvature), epsilon / curvature)
                    moved = min(max(moved, lower[slot]), upper[slot])
                    add_point(point, moved - beta[slot], weights)
                    total += moved - beta[slot]
                    beta[slot] = moved
                    n_steps += 1
            n_visits += n_active + 1
            team.spend(n_active * (300 + 60.0 * points.n_values / points.count))
            intercept += penalty * total
            n_active, last_worst = n_kept, worst
            if worst <= tol and fabs(total) * penalty <= tol * PENALTY:
                if saw_all:
                    break
                n_active = n
            elif n_active == 0:
                n_active = n
    return n_steps
