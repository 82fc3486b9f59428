"""From the decisions of binary machines to votes and probabilities."""

from libc.math cimport exp, fabs, log

from svmcore._native.memory cimport address

import numpy as np

cdef enum:
    MAX_NEWTON_STEPS = 100

cdef struct Fit:
    double loss
    double gradient[2]
    double hessian[3]


def score_classes(decisions, Py_ssize_t n_classes, bint break_ties):
    """Each class's votes, from the decisions of the pairs (0, 1), (0, 2), ..., (1, 2), ...

    Ties are broken by the summed decisions, squeezed to within a third of a vote. As in
    scikit-learn, a decision of zero is then a vote for the first class, and otherwise the second.
    """
    cdef Py_ssize_t i, j, n_rows = len(decisions)
    result, summed = np.zeros((n_rows, n_classes)), np.empty(n_classes)
    cdef const double* pair = <double*>address(
        decisions, sizeof(double), n_rows * (n_classes * (n_classes - 1) // 2)
    )
    cdef double* votes = <double*>address(result, sizeof(double), n_rows * n_classes)
    cdef double* sums = <double*>address(summed, sizeof(double), n_classes)
    cdef Py_ssize_t wins, won
    cdef double own
    with nogil:
        for _ in range(n_rows):
            for i in range(n_classes):
                sums[i] = 0
            for i in range(n_classes):
                wins, own = 0, 0
                for j in range(i + 1, n_classes):
                    won = (pair[0] > 0) | (break_ties & (pair[0] == 0))
                    wins += won
                    votes[j] += 1 - won
                    own += pair[0]
                    sums[j] -= pair[0]
                    pair += 1
                own += sums[i]
                votes[i] += wins + break_ties * own / (3 * (fabs(own) + 1))
            votes += n_classes
    return result


cdef Fit try_sigmoid(
    const double* decisions, const double* signs, const double* weights, Py_ssize_t count,
    const double* targets, double slope, double offset,
) noexcept nogil:
    cdef double z, tail, softened, chance, target, error, spread
    cdef Fit fit
    cdef Py_ssize_t i
    fit.loss = fit.gradient[0] = fit.gradient[1] = 0
    fit.hessian[0], fit.hessian[1], fit.hessian[2] = 1e-12, 0, 1e-12
    for i in range(count):
        z, target = slope * decisions[i] + offset, targets[signs[i] > 0]
        tail = exp(-fabs(z))
        chance = (1 if z > 0 else tail) / (1 + tail)
        error, spread = weights[i] * (chance - target), weights[i] * chance * (1 - chance)
        # Most rows are far from the boundary, where a series is exact to 1e-9 and much quicker.
        softened = log(1 + tail) if tail > 0.007 else tail * (1 - tail * (0.5 - tail * (1.0 / 3)))
        fit.loss += weights[i] * (softened + max(z, 0.0) - target * z)
        fit.gradient[0] += error * decisions[i]
        fit.gradient[1] += error
        fit.hessian[0] += spread * decisions[i] * decisions[i]
        fit.hessian[1] += spread * decisions[i]
        fit.hessian[2] += spread
    return fit


cdef void fit_sigmoid(
    const double* decisions, const double* signs, const double* weights, Py_ssize_t count,
    double* sigmoid,
) noexcept nogil:
    """Platt's scaling: the slope and offset of the log odds of a positive sign.

    Each label is smoothed by one row's worth of the other, so that the slope stays finite.
    """
    cdef double targets[2]
    cdef double sizes[2]
    cdef double determinant, length, gain, slope_step, offset_step, size = 0
    cdef Py_ssize_t i, n_positive = 0
    cdef Fit fit, trial
    for i in range(count):
        n_positive += signs[i] > 0
        size += fabs(decisions[i]) / count
    sizes[0], sizes[1] = count - n_positive, n_positive
    targets[0], targets[1] = 1 / (sizes[0] + 2), (sizes[1] + 1) / (sizes[1] + 2)
    sigmoid[0], sigmoid[1] = 3 / max(size, 1.0), 0
    fit = try_sigmoid(decisions, signs, weights, count, targets, sigmoid[0], sigmoid[1])
    for _ in range(MAX_NEWTON_STEPS):
        determinant = fit.hessian[0] * fit.hessian[2] * (1 + 1e-9) - fit.hessian[1] ** 2
        slope_step = fit.hessian[1] * fit.gradient[1] - fit.hessian[2] * fit.gradient[0]
        offset_step = fit.hessian[1] * fit.gradient[0] - fit.hessian[0] * fit.gradient[1]
        slope_step, offset_step = slope_step / determinant, offset_step / determinant
        gain, length = -(slope_step * fit.gradient[0] + offset_step * fit.gradient[1]), 1
        if not gain > 1e-4 * fit.loss:  # far inside the sampling error
            return
        while True:
            trial = try_sigmoid(
                decisions, signs, weights, count, targets,
                sigmoid[0] + length * slope_step, sigmoid[1] + length * offset_step,
            )
            if trial.loss < fit.loss - 1e-4 * length * gain:
                break
            length /= 2
            if length < 1e-12:
                return
        sigmoid[0] += length * slope_step
        sigmoid[1] += length * offset_step
        fit = trial
