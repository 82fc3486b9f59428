"""Probabilities of classes, calibrated on rows that their machines have not seen.

Each machine's decision goes through Platt's sigmoid. The pairs of one-vs-one are then coupled by
the second method of Wu, Lin and Weng (2004). That leaves many classes too evenly spread, so the
result is raised to one fitted power.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._estimators.machines import Classifiers, OneVsOne
from svmcore._estimators.results import Results
from svmcore._estimators.training import run_batches
from svmcore._matrix import KernelMatrix
from svmcore._solvers.contract import Limits
from svmcore._threads import one_blas_thread

N_FOLDS = 5
_FOLD_TOL = 0.1
"""A twentieth of the margin's width: far less than leaving a fifth of the rows out changes."""
_LEAST_CHANCE = 1e-7
"""Of a class within a pair, as in LIBSVM; it keeps the coupling's equations regular."""
_MOST_ROWS_FOR_POWER = 400
_POWERS, _POWER_TOL = (0.5, 3.0), 0.005


@dataclass(frozen=True, eq=False)
class Calibration:
    sigmoids: Floats
    """For each machine, the slope and offset that turn its decision into log odds."""
    n_classes: int
    is_pairwise: bool
    power: float = 1.0

    def log_probabilities(self, decisions: Floats) -> Floats:
        odds = decisions * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        if self.is_pairwise:
            scores = np.log(_couple(expit(odds), self.n_classes))
        else:
            scores = log_expit(np.hstack([-odds, odds]) if self.n_classes == 2 else odds)
        return log_softmax(self.power * scores, axis=1)


def calibrate(
    matrix: KernelMatrix,
    machines: Classifiers,
    results: Results,
    weights: Floats,
    decide: Callable[[Indices], Floats],
    random: np.random.RandomState,
    limits: Limits,
) -> Calibration:
    """`decide` gives the fitted machines' decisions at some of the training rows."""
    order = random.permutation(matrix.n_rows)
    order = order[np.argsort(machines.labels[order], kind="stable")]
    folds = np.empty(matrix.n_rows, dtype=np.intp)
    folds[order] = np.arange(matrix.n_rows) % N_FOLDS
    held_out, sigmoids = np.empty_like(results.fitted), np.empty((machines.count, 2))
    weights = weights / weights.mean()
    run_batches(
        _native.Folds,
        lambda batch: batch.calibrate(folds, N_FOLDS, weights, held_out, sigmoids),
        matrix,
        machines,
        results,
        replace(limits, tol=max(limits.tol, _FOLD_TOL)),
    )
    calibration = Calibration(sigmoids, machines.n_classes, isinstance(machines, OneVsOne))
    if calibration.n_classes == 2:
        return calibration
    rows, shares = _sample_rows(machines, held_out, order)
    decisions = held_out[rows]
    if (outputs := machines.outputs(rows)) is not None:
        decisions = decide(rows)  # a pair has never seen the rows of a third class
        np.put_along_axis(decisions, outputs, held_out[rows], axis=1)
    scores = calibration.log_probabilities(decisions)
    power = _fit_power(scores, machines.labels[rows], weights[rows] * shares)
    return replace(calibration, power=power)


def _sample_rows(machines: Classifiers, held_out: Floats, order: Indices) -> tuple[Indices, Floats]:
    """The hardest rows, which tell the most, and some of the rest; and how many each stands for."""
    n_rows, labels = len(order), machines.labels[:, None]
    half = min(_MOST_ROWS_FOR_POWER, max(64, 2**22 // machines.count)) // 2
    if n_rows <= 2 * half:
        return order, np.ones(n_rows)
    columns = np.arange(machines.n_columns)
    is_positive = columns >= labels if isinstance(machines, OneVsOne) else columns == labels
    margins = np.where(is_positive, held_out, -held_out).min(axis=1)
    # Rows are drawn at even steps along their ranks, with a chance that falls as the rank rises.
    chances = 1 / (np.arange(n_rows) + half)
    chances = np.minimum(chances * (2 * half / chances.sum()), 1)
    drawn = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    return order[np.argsort(margins[order], kind="stable")[drawn]], 1 / chances[drawn]


def _fit_power(scores: Floats, labels: Indices, weights: Floats) -> float:
    """The most likely power. One row's worth of the fitted spread keeps it finite."""
    targets = np.exp(scores) * (weights / weights.sum())[:, None]
    targets[np.arange(len(labels)), labels] += weights

    scores = scores - scores.max(axis=1, keepdims=True)
    totals, wanted, power = targets.sum(axis=1), (targets * scores).sum(), 1.0
    low, high = _POWERS
    while high - low > _POWER_TOL:  # Newton's method, within a bracket
        chances = np.exp(power * scores)
        chances /= chances.sum(axis=1, keepdims=True)
        mean = (chances * scores).sum(axis=1)
        slope = (totals * mean).sum() - wanted
        curvature = (totals * ((chances * scores**2).sum(axis=1) - mean**2)).sum()
        if abs(slope) <= _POWER_TOL * abs(curvature):
            break
        low, high = (power, high) if slope < 0 else (low, power)
        guess = power - slope / max(curvature, 1e-100)
        power = guess if low < guess < high else (low + high) / 2
    return float(power)


def _couple(chances: Floats, n_classes: int) -> Floats:
    """The p that best meets pᵢ / (pᵢ + pⱼ) = the chance of class i within the pair (i, j)."""
    first, second = np.triu_indices(n_classes, 1)
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    wins = np.zeros((len(chances), n_classes, n_classes))
    wins[:, first, second], wins[:, second, first] = chances, 1 - chances
    # p minimises pᵀQp where Σp = 1. Adding 1 to all of Q changes only the solution's scale.
    system = 1 - wins * wins.transpose(0, 2, 1)
    classes = np.arange(n_classes)
    system[:, classes, classes] += np.einsum("nji,nji->ni", wins, wins)
    with one_blas_thread():
        p = np.linalg.solve(system, np.ones((len(chances), n_classes, 1)))[:, :, 0]
    return np.maximum(p / p.sum(axis=1, keepdims=True), _LEAST_CHANCE**2)
