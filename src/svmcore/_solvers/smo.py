"""Two-level SMO: the choices made before the compiled solver starts, and its spells."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, find_range
from svmcore._matrix import KernelMatrix
from svmcore._problem import Loss, Problem
from svmcore._solution import CacheStats
from svmcore._solvers import linear
from svmcore._solvers.contract import Limits, Outcome, Stop

Solver = TypeVar("Solver", bound=_native.Smo)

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
    spell = first_spell(n_rows, problem._loss)
    # A caller who names a number of steps gets them all, and no other method's.
    patience = max(2e6, 1e3 * n_rows) if limits.max_iter < 0 else np.inf
    may_hand_over = limits.max_iter < 0 and not problem._loss.has_groups
    best_gap, steps_at_best = np.inf, 0
    head_start = linear.improve(problem, start, limits) if limits.max_iter < 0 else 0
    outcome = _descend(problem, start, limits, min(spell, max_steps), float32=not head_start)
    if head_start:
        outcome = replace(outcome, n_iter=outcome.n_iter + head_start)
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
        ordinary, settled = outcome.settled(problem)
        gap = ordinary.kkt_gap(settled.coef, settled.residual)
        if _lacks_margin(problem, outcome, gap) and limits.max_iter < 0:
            break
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
    if outcome.stop and limits.max_iter < 0:
        ordinary, settled = outcome.settled(problem)
        if _lacks_margin(problem, outcome, ordinary.kkt_gap(settled.coef, settled.residual)):
            return replace(outcome, stop=Stop.NO_MARGIN)
    return outcome


def _lacks_margin(problem: Problem, outcome: Outcome, gap: float) -> bool:
    """Whether a ν-classifier's margin, after a whole spell, is still narrower than its gap."""
    loss = problem._loss
    return loss.has_groups and loss.is_classification and (gap > 1 or outcome.epsilon >= 0)


def _give_up(problem: Problem, outcome: Outcome) -> Outcome:
    """β is on its way to overflow. Its direction may still prove a hard margin infeasible."""
    if np.isfinite(outcome.coef).all():
        direction = outcome.coef / np.abs(outcome.coef).max()
        problem._check_feasible(direction, problem.residual(direction))
    if problem._loss.nu is not None:
        raise ValueError("The dual coefficients or intercepts are not finite. Scale the features.")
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


def first_spell(n_rows: int, loss: Loss) -> int:
    return 10_000 + 10 * n_rows if loss.costs.most == np.inf else 200_000 + 200 * n_rows


def _count_free(problem: Problem, coef: Floats) -> int:
    return int(np.count_nonzero((coef != 0) & (problem.lower < coef) & (coef < problem.upper)))


def _descend(
    problem: Problem, coef: Floats, limits: Limits, max_steps: int, float32: bool
) -> Outcome:
    matrix, residual = problem.matrix, np.empty(len(coef))
    float32 = float32 and fits_float32(matrix, problem._loss, limits.tol)
    with matrix._turn:
        cache = matrix._open_cache()
        before = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
        smo = open_solver(_native.Smo, matrix, problem._loss.squared, limits, float32)
        status, epsilon = smo.improve(
            problem, matrix._where, coef, residual, limits.tol, max_steps, float32
        )
        after = (cache.hits, cache.misses, cache.evictions) if cache else (0, 0, 0)
    used = CacheStats(after[0] - before[0], after[1] - before[1], after[2] - before[2])
    found = epsilon if problem._loss.has_groups else 0.0
    return Outcome(coef, residual, smo.n_steps, used, _STOPS[status], found)


def open_solver(
    kind: type[Solver],
    matrix: KernelMatrix,
    squared: bool,
    limits: Limits,
    float32: bool,
) -> Solver:
    """The compiled solver, for problems on at most as many rows as `matrix` has."""
    values, team = matrix._values, _native.Team(limits.n_threads, limits.check_cancel)
    source = values.source(matrix.n_rows, matrix._open_cache(), team, float32)
    sizes = _working_set_sizes(matrix, squared)
    return kind(source, values.diagonal, values.sensitivity, sizes, bool(limits.shrinking))


def _working_set_sizes(matrix: KernelMatrix, squared: bool) -> tuple[int, int]:
    """The usual size, and the one for when many rows are free.

    A larger set needs fewer rounds, but each of its steps and block rows costs more.
    """
    n_rows = matrix.n_rows
    if not matrix._keeps_rows:
        return 512 if n_rows < 150_000 else 1024, 512 if n_rows < 8000 else 1024
    # With all rows in the set, its block is the cache and nothing is computed twice. Squared loss
    # takes few steps for each row, so gains from that for longer.
    is_wide = matrix._values.work > 200
    most = 256 if is_wide else 3500 if squared else 1400
    if n_rows <= most and matrix._whole_megabytes <= max(matrix.cache_size, 16):
        return n_rows, n_rows
    if (n_rows < 4600 and squared) or (n_rows < 2500 and is_wide):
        return 128, 128
    return (256, 256) if n_rows < 8000 else (512, 512)


def fits_float32(matrix: KernelMatrix, loss: Loss, tol: float) -> bool:
    """Whether the numbers are in float32's range. The solver itself watches their precision."""
    if not matrix._values.fits_float32 or loss.epsilon > 1e5 * tol:
        return False
    if loss.squared and loss.costs.least_size < 5e-13:
        return False
    if loss.nu is not None and not 1e-6 < loss.costs.most < 1e6:
        return False
    return loss.is_classification or find_range(loss.y).most_size < 1e12
