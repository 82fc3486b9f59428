"""From the decisions of binary machines to votes and probabilities."""

from libc.math cimport copysign, fabs, log
from libc.string cimport memset

from svmcore._native.memory cimport address
from svmcore._native.tiles cimport LINK_GAUSSIAN_DISTANCE, PANEL, Form, Routines

import numpy as np

cdef enum:
    MAX_NEWTON_STEPS = 100

cdef double LOG2_E = 1.4426950408889634

cdef struct Sample:
    const Routines* float64
    const double* decisions
    const double* signs
    const double* weights
    Py_ssize_t count
    double low_target
    double high_target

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


cdef inline double log_one_plus(double u) noexcept nogil:
    """Of an x from 0 to 1, given u = x / (2 + x). It is within 1e-8, and keeps to vector lanes."""
    cdef double v = u * u, w = v * v
    return u * (
        2 + v * (2.0 / 3) + w * (2.0 / 5 + v * (2.0 / 7))
        + w * w * (2.0 / 9 + v * (2.0 / 11) + w * (2.0 / 13))
    )


cdef Fit try_sigmoid(const Sample* sample, double slope, double offset) noexcept nogil:
    cdef double tails[PANEL]
    cdef double odds[PANEL]
    cdef double sums[6][PANEL]
    cdef double decision, weight, sign, tail, inverse, chance, miss, error, spread
    cdef double middle = (sample.high_target + sample.low_target - 1) / 2
    cdef double reach = (sample.high_target - sample.low_target) / 2
    cdef Form halving = Form(LINK_GAUSSIAN_DISTANCE, 1, False, 0, NULL, 1, 0)  # t to 2 ^ (-t / 2)
    cdef Py_ssize_t first, i, k, count
    memset(sums, 0, sizeof(sums))
    memset(tails, 0, sizeof(tails))
    for first from 0 <= first < sample.count by PANEL:
        count = min(sample.count - first, <Py_ssize_t>PANEL)
        for i in range(count):
            odds[i] = slope * sample.decisions[first + i] + offset
            tails[i] = 2 * LOG2_E * fabs(odds[i])
        sample.float64.link(&halving, tails, PANEL, tails)
        for i in range(count):
            decision, weight = sample.decisions[first + i], sample.weights[first + i]
            sign, tail = copysign(1, odds[i]), tails[i]
            inverse = 1 / ((1 + tail) * (2 + tail))
            chance = tail * (2 + tail) * inverse  # of the less likely sign
            miss = sign / 2 - middle - reach * sample.signs[first + i]  # were that chance zero
            error, spread = weight * (miss - sign * chance), weight * chance * (1 - chance)
            sums[0][i] += weight * (log_one_plus(tail * (1 + tail) * inverse) + miss * odds[i])
            sums[1][i] += error * decision
            sums[2][i] += error
            sums[3][i] += spread * decision * decision
            sums[4][i] += spread * decision
            sums[5][i] += spread
    for i in range(1, min(sample.count, <Py_ssize_t>PANEL)):
        for k in range(6):
            sums[k][0] += sums[k][i]
    return Fit(
        sums[0][0], [sums[1][0], sums[2][0]], [sums[3][0] + 1e-12, sums[4][0], sums[5][0] + 1e-12]
    )


cdef Signs compare_signs(
    const double* decisions, const double* signs, Py_ssize_t count
) noexcept nogil:
    cdef double balance = 0, total = 0, agreement = 0
    cdef Py_ssize_t i, n_wrong = 0
    for i in range(count):
        balance += signs[i]
        total += decisions[i]
        agreement += signs[i] * decisions[i]
        n_wrong += signs[i] * decisions[i] <= 0
    return Signs(
        (count + balance) / 2, (count - balance) / 2, n_wrong,
        (total + agreement) / (count + balance), (total - agreement) / (count - balance),
    )


cdef void start_sigmoid(Signs signs, double* sigmoid) noexcept nogil:
    """A line that gives each sign's mean decision the odds that the wrong rows suggest."""
    cdef double high_odds = log((signs.n_positive + 1) / (signs.n_wrong + 1))
    cdef double low_odds = log((signs.n_wrong + 1) / (signs.n_negative + 1))
    sigmoid[0] = max(high_odds - low_odds, 0.0) / max(signs.high - signs.low, 1.0)
    sigmoid[1] = (high_odds + low_odds - sigmoid[0] * (signs.high + signs.low)) / 2


cdef void fit_sigmoid(
    const Routines* float64,
    const double* decisions, const double* signs, const double* weights, Py_ssize_t count,
    double* sigmoid,
) noexcept nogil:
    """Platt's scaling: the slope and offset of the log odds of a positive sign.

    Each label is smoothed by one row's worth of the other, so that the slope stays finite.
    """
    cdef Signs found = compare_signs(decisions, signs, count)
    cdef Sample sample = Sample(
        float64, decisions, signs, weights, count,
        1 / (found.n_negative + 2), 1 - 1 / (found.n_positive + 2),
    )
    cdef double determinant, length, gain, slope_step, offset_step
    cdef Fit fit, trial
    start_sigmoid(found, sigmoid)
    fit = try_sigmoid(&sample, sigmoid[0], sigmoid[1])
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
                &sample, sigmoid[0] + length * slope_step, sigmoid[1] + length * offset_step
            )
            if trial.loss < fit.loss - 1e-4 * length * gain:
                break
            length /= 2
            if length < 1e-12:
                return
        sigmoid[0] += length * slope_step
        sigmoid[1] += length * offset_step
        fit = trial
