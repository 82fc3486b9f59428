"""Two-level SMO: the choices made before the compiled solver starts, and its spells."""

from dataclasses import replace

import numpy as np

from svmcore import _native
from svmcore._checks import Floats
from svmcore._problem import Problem
from svmcore._solution import CacheStats
from svmcore._solvers.contract import Limits, Outcome, Stop

_UNLIMITED = 2**62
_MOST_FREE_ROWS_FOR_NEWTON = 700
"""Its dense blocks then stay within the memory that SMO promises."""
_MOST_FREE_ROWS_AT_A_STALL = 1500
"""As a last resort it may take up to about 150 MB more."""
_STOPS = {
    "reached": None,
    "out_of_steps": Stop.OUT_OF_STEPS,
    "overflow": Stop.OVERFLOW,
    "rounding": Stop.ROUNDING,
}


def run(problem: Problem, start: Floats, limits: Limits) -> Outcome:
    """Solve by SMO, in spells. Nearly every problem needs only the first.

    Pair steps crawl when C is huge or K is ill-conditioned. Between spells, a problem with few
    free rows is offered to the active-set method, whose steps do not mind that.
    """
    n_rows = len(start)
    max_steps = _UNLIMITED if limits.max_iter < 0 else min(limits.max_iter, _UNLIMITED)
    spell = first_spell(problem)
    # A caller who names a number of steps gets them all, and no other method's.
    patience = max(2e6, 1e3 * n_rows) if limits.max_iter < 0 else np.inf
    may_hand_over = limits.max_iter < 0
    best_gap, steps_at_best = np.inf, 0
    outcome = _descend(problem, start, limits, min(spell, max_steps), float32=True)
    while outcome.stop:
        coef = outcome.coef
        if outcome.stop is Stop.OVERFLOW or problem._has_diverged(coef):
            return _give_up(problem, outcome)
        residual = problem.residual(coef, limits.n_threads)
        outcome = replace(outcome, residual=residual)
        problem._check_feasible(coef, residual)
        if may_hand_over and _count_free(problem, coef) <= _MOST_FREE_ROWS_FOR_NEWTON:
            may_hand_over = False
            outcome = _hand_over(problem, outcome, limits)
            coef, residual = outcome.coef, outcome.residual
        if outcome.stop is not Stop.OUT_OF_STEPS or outcome.n_iter >= max_steps:
            break
        gap = problem.kkt_gap(coef, residual)
        if gap < best_gap / 2:
            best_gap, steps_at_best = gap, outcome.n_iter
        elif outcome.n_iter - steps_at_best > patience:
            if may_hand_over and _count_free(problem, coef) <= _MOST_FREE_ROWS_AT_A_STALL:
                outcome = _hand_over(problem, outcome, limits)
            return replace(outcome, stop=Stop.STALLED if outcome.stop else None)
        coef *= problem._best_stretch(coef, residual)
        spell += spell // 8
        steps = min(spell, max_steps - outcome.n_iter)
        # A spell that did not halve the gap may have been held up by float32.
        float32 = steps_at_best == outcome.n_iter
        outcome = outcome.then(_descend(problem, coef, limits, steps, float32))
    return outcome


def _give_up(problem: Problem, outcome: Outcome) -> Outcome:
    """β is on its way to overflow. Its direction may still prove a hard margin infeasible."""
    if np.isfinite(outcome.coef).all():
        direction = outcome.coef / np.abs(outcome.coef).max()
        problem._check_feasible(direction, problem.residual(direction))
    zeros = np.zeros(len(problem.y))
    return replace(outcome, coef=zeros, residual=problem.y, stop=Stop.OVERFLOW)


def _hand_over(problem: Problem, outcome: Outcome, limits: Limits) -> Outcome:
    """Let the active-set method try, for as long as it takes when it works at all."""
    from svmcore._solvers import active_set

    # A step costs the square of the free rows, so with many of them there is less to lend.
    per_row = 8 if _count_free(problem, outcome.coef) > 400 else 20
    n_rows = min(len(outcome.coef), 2 * int(np.count_nonzero(outcome.coef)))
    budget = replace(limits, max_iter=2500 + per_row * n_rows)
    attempt = outcome.then(active_set.run(problem, outcome.coef.copy(), budget))
    return min(attempt, outcome, key=lambda end: problem.kkt_gap(end.coef, end.residual))


def first_spell(problem: Problem) -> int:
    n_rows = len(problem.y)
    return 10_000 + 10 * n_rows if problem._is_hard else 200_000 + 200 * n_rows


def _count_free(problem: Problem, coef: Floats) -> int:
    return int(np.count_nonzero((coef != 0) & (problem.lower < coef) & (coef < problem.upper)))


def _descend(
    problem: Problem, coef: Floats, limits: Limits, max_steps: int, float32: bool
) -> Outcome:
    matrix, residual = problem.matrix, np.empty(len(coef))
    with matrix._source(_native.Team(limits.n_threads, limits.check_cancel)) as (source, cache):
        before = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
        source.can_shrink &= bool(limits.shrinking)
        size = working_set_size(problem)
        smo = _native.Smo(
            source, problem, matrix._diagonal, matrix._sensitivity, coef, residual, size
        )
        status = smo.run(limits.tol, max_steps, float32 and fits_float32(problem, limits.tol))
        after = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
    used = CacheStats(after[0] - before[0], after[1] - before[1], after[2] - before[2])
    return Outcome(coef, residual, smo.n_steps, used, _STOPS[status])


def working_set_size(problem: Problem) -> int:
    """A larger set needs fewer rounds, but each of its steps and block rows costs more."""
    matrix = problem.matrix
    n_rows = matrix.n_rows
    if not matrix._keeps_rows:
        return 512
    # With all rows in the set, its block is the cache and nothing is computed twice. Squared loss
    # takes few steps for each row, so gains from that for longer.
    is_wide = matrix._tiling is None or matrix._tiling.form.work > 200
    most = 256 if is_wide else 3500 if problem._loss.squared else 1400
    if n_rows <= most and matrix._whole_megabytes <= max(matrix.cache_size, 16):
        return n_rows
    if (n_rows < 4600 and problem._loss.squared) or (n_rows < 2500 and is_wide):
        return 128
    return 256 if n_rows < 8000 else 512


def fits_float32(problem: Problem, tol: float) -> bool:
    """Whether the numbers are in float32's range. The solver itself watches their precision."""
    tiling = problem.matrix._tiling
    if tiling is None or not tiling.fits_float32 or problem.epsilon > 1e5 * tol:
        return False
    if problem._loss.squared and problem.ridge.max() > 1e12:
        return False
    return problem._loss.is_classification or bool(np.abs(problem.y).max() < 1e12)
