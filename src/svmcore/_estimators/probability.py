"""Probabilities of classes, calibrated on rows that their machines have not seen.

Each machine's decision goes through Platt's sigmoid. The pairs of one-vs-one are then coupled by
the second method of Wu, Lin and Weng (2004). That leaves many classes too evenly spread, so the
result is raised to one fitted power.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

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
        return log_softmax(self.power * self.scores(decisions), axis=1)

    def scores(self, decisions: Floats) -> Floats:
        """The logarithms of the classes' probabilities, before the power and up to a constant."""
        odds = decisions * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        if self.is_pairwise:
            return np.log(_couple(expit(odds), self.n_classes))
        return log_expit(np.hstack([-odds, odds]) if self.n_classes == 2 else odds)


def calibrate(
    matrix: KernelMatrix,
    machines: Classifiers,
    results: Results,
    weights: Floats,
    decide: Callable[[Indices], Floats],
    random_state: Any,
    limits: Limits,
) -> Calibration:
    """`decide` gives the fitted machines' decisions at some of the training rows."""
    order = machines.arrange(_shuffle(matrix.n_rows, random_state))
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
        limits,
    )
    calibration = Calibration(sigmoids, machines.n_classes, isinstance(machines, OneVsOne))
    if calibration.n_classes == 2:
        return calibration
    rows, shares = _sample_rows(machines, held_out, order)
    decisions = held_out[rows]
    if (outputs := machines.outputs(rows)) is not None:
        decisions = decide(rows)  # a pair has never seen the rows of a third class
        np.put_along_axis(decisions, outputs, held_out[rows], axis=1)
    power = _fit_power(calibration.scores(decisions), machines.labels[rows], weights[rows] * shares)
    return replace(calibration, power=power)


def _shuffle(n_rows: int, random_state: Any) -> Indices:
    if isinstance(random_state, np.random.RandomState):
        return random_state.permutation(n_rows)
    return np.random.default_rng(random_state or 0).permutation(n_rows)


def _sample_rows(machines: Classifiers, held_out: Floats, order: Indices) -> tuple[Indices, Floats]:
    """The hardest rows, which tell the most, and some of the rest; and how many each stands for."""
    n_rows, labels = len(order), machines.labels
    half = min(_MOST_ROWS_FOR_POWER, max(64, 2**22 // machines.count)) // 2
    if n_rows <= 2 * half:
        return order, np.ones(n_rows)
    columns = np.arange(machines.n_columns)[:, None]
    is_positive = columns >= labels if isinstance(machines, OneVsOne) else columns == labels
    margins = np.multiply(2.0 * is_positive - 1, held_out.T, order="C").min(axis=0)
    # Rows are drawn at even steps along their ranks, with a chance that falls as the rank rises.
    chances = 1 / (np.arange(n_rows) + half)
    chances = np.minimum(chances * (2 * half / chances.sum()), 1)
    drawn = np.searchsorted(ends := np.cumsum(chances), np.arange(0.5, ends[-1]))
    return order[np.argsort(margins[order])[drawn]], 1 / chances[drawn]


def _fit_power(scores: Floats, labels: Indices, weights: Floats) -> float:
    """The most likely power. One row's worth of the fitted spread keeps it finite."""
    scores = np.asfortranarray(scores)  # NumPy is slow to reduce short contiguous rows
    scores = scores - scores.max(axis=1, keepdims=True)
    targets = np.exp(scores)
    targets *= (weights / weights.sum() / targets.sum(axis=1))[:, None]
    targets[np.arange(len(labels)), labels] += weights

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
    classes = np.arange(n_classes)
    first, second = np.nonzero(classes[:, None] < classes)
    chances = np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    wins = np.zeros((len(chances), n_classes, n_classes))
    wins[:, first, second], wins[:, second, first] = chances, 1 - chances
    # p minimises pᵀQp where Σp = 1. Adding 1 to all of Q changes only the solution's scale.
    system = 1 - wins * wins.transpose(0, 2, 1)
    system[:, classes, classes] += np.einsum("nji,nji->ni", wins, wins)
    with one_blas_thread():
        p = np.linalg.solve(system, np.ones((len(chances), n_classes, 1)))[:, :, 0]
    return np.maximum(p / p.sum(axis=1, keepdims=True), _LEAST_CHANCE**2)
