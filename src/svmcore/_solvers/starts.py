"""A feasible point to start from."""

from dataclasses import replace

import numpy as np

from svmcore._checks import Floats
from svmcore._problem import Problem
from svmcore._solvers import smo
from svmcore._solvers.contract import Limits

_SAMPLE_SHARE = 6
"""A pilot solves one row in this many, and so costs about this part of a pass over the kernel."""
_LEAST_ROWS_FOR_A_PILOT = 1500


def find_start(problem: Problem, given: Floats | None, limits: Limits) -> Floats:
    """The caller's start made feasible, or else zero. One class cannot start from zero."""
    if given is None and not problem._loss.is_one_class:
        return np.zeros(problem.matrix.n_rows)
    coef = _outliers_first(problem, limits) if given is None else given
    if problem._loss.has_groups and problem._loss.is_classification and coef.any():
        # It was divided by its margin. Rows that were at their bound go back to exactly there.
        shares = coef / (problem.lower + problem.upper)
        shares /= np.abs(shares).max()
        coef = np.where(shares > 1 - 1e-12, 1, shares) * (problem.lower + problem.upper)
    problem._make_feasible(coef)
    return coef


def _outliers_first(problem: Problem, limits: Limits) -> Floats:
    """Spend the total on the rows that lie furthest outside a rough solution on a sample."""
    n_rows, upper = problem.matrix.n_rows, problem.upper
    order = np.random.default_rng(0).permutation(n_rows)
    sample, coef = np.sort(order[: max(n_rows // _SAMPLE_SHARE, 20)]), np.zeros(n_rows)
    coef[sample] = upper[sample]
    if n_rows >= _LEAST_ROWS_FOR_A_PILOT and limits.max_iter < 0:
        pilot = problem._subset(sample)
        start = _outliers_first(pilot, limits)
        rough = replace(limits, tol=_rough_tol(pilot, limits), max_iter=4 * len(sample))
        coef[sample] = smo.run(pilot, start, rough).coef
    scores = problem.matrix._dot(coef, limits.n_threads, np.inf)
    order = order[np.argsort(scores[order])]
    spent = np.cumsum(upper[order]) - upper[order]
    coef[order] = np.clip(problem._total - spent, 0, upper[order])
    return coef


def _rough_tol(pilot: Problem, limits: Limits) -> float:
    """A tenth of what one row at its bound adds to its own score."""
    return max(limits.tol, 0.1 * float(np.mean(pilot.upper * np.abs(pilot.matrix._diagonal))))
