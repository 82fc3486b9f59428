"""Two-level SMO: the choices made before the compiled solver starts, and the hard margin."""

from dataclasses import astuple

import numpy as np

from svmcore import _native
from svmcore._checks import Floats
from svmcore._kernels import OVERFLOW
from svmcore._problem import Problem
from svmcore._solution import CacheStats
from svmcore._solvers.contract import Limits, Outcome

_UNLIMITED = 2**62
_REASONS = {
    "reached": "",
    "out_of_steps": "it reached max_iter",
    "rounding": "float64 rounding error is as large as tol",
    "stalled": "the gap had stopped shrinking",
}
SET_SIZE = 0


def run(problem: Problem, start: Floats, limits: Limits) -> Outcome:
    max_steps = _UNLIMITED if limits.max_iter < 0 else min(limits.max_iter, _UNLIMITED)
    # A caller who names a number of steps gets them all; otherwise a stall ends the solve.
    patience = max(4e6, 1e3 * len(start)) if limits.max_iter < 0 else np.inf
    if problem.is_hard:
        return _run_hard(problem, start, limits, max_steps, patience)
    return _descend(problem, start, limits, max_steps, patience)


def _run_hard(
    problem: Problem, coef: Floats, limits: Limits, max_steps: int, patience: float
) -> Outcome:
    """Between spells of SMO, stretch β to its best length.

    Pair steps alone lengthen β at a steady pace, and would take for ever to show that it is
    unbounded. With stretching it grows geometrically.
    """
    n_steps, spell, counts = 0, 10_000 + 10 * len(coef), np.zeros(3, dtype=int)
    best_gap, steps_at_best = np.inf, 0
    while True:
        outcome = _descend(problem, coef, limits, min(spell, max_steps - n_steps), np.inf)
        n_steps += outcome.n_iter
        counts += astuple(outcome.cache)
        residual, reason = outcome.residual, outcome.reason
        if reason:
            residual = problem.residual(coef)
            problem.check_feasible(coef, residual)
        gap = problem.kkt_gap(coef, residual)
        if gap < best_gap / 2:
            best_gap, steps_at_best = gap, n_steps
        if reason and n_steps - steps_at_best > patience:
            reason = _REASONS["stalled"]
        if reason != _REASONS["out_of_steps"] or n_steps >= max_steps:
            return Outcome(coef, residual, n_steps, CacheStats(*counts.tolist()), reason)
        if np.isinf(problem.C[coef != 0]).all():
            gain = problem.y @ coef - problem.epsilon * np.abs(coef).sum()
            curvature = coef @ (problem.y - residual)
            coef *= gain / curvature if gain > curvature > 0 else 1.0
        spell += spell // 8


def _descend(
    problem: Problem, coef: Floats, limits: Limits, max_steps: int, patience: float
) -> Outcome:
    matrix, residual = problem.matrix, np.empty(len(coef))
    with matrix._source(_native.Team(limits.n_threads, limits.check_cancel)) as (source, cache):
        before = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
        source.can_shrink &= bool(limits.shrinking)
        size = SET_SIZE or _working_set_size(problem)
        smo = _native.Smo(
            source, problem, matrix._diagonal, matrix._sensitivity, coef, residual, size
        )
        status = smo.run(limits.tol, max_steps, patience, _starts_in_float32(problem, limits.tol))
        after = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
    if status == "overflow":
        raise ValueError(OVERFLOW + " A kernel that is not positive semi-definite can do this too.")
    used = CacheStats(after[0] - before[0], after[1] - before[1], after[2] - before[2])
    return Outcome(coef, residual, smo.n_steps, used, _REASONS[status])


def _working_set_size(problem: Problem) -> int:
    return 512


def _starts_in_float32(problem: Problem, tol: float) -> bool:
    """Whether the numbers are in float32's range. The solver itself watches their precision."""
    tiling = problem.matrix._tiling
    if tiling is None or not tiling.fits_float32 or problem.epsilon > 1e5 * tol:
        return False
    if problem.squared and problem.ridge.max() > 1e12:
        return False
    return problem.is_classification or bool(np.abs(problem.y).max() < 1e12)
