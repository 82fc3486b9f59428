"""Make filled rows keep their rules: move the fills, round them, and let weak rules give way."""

from itertools import product

import numpy as np

from .._types import Floats, Indices, Mask
from .least_move import least_move, polish
from .programs import solve_row
from .surprises import reweighed
from .system import Rank, System

_NUDGES = (np.array([0]), np.array([1, -1, 2, -2]))
"""Steps by which a row's first rounding is moved, until the later ones can keep its rules."""
_FAR_NUDGES = (np.arange(1, 6001).repeat(2) * np.tile([-1, 1], 6000)).reshape(20, -1)
"""In batches, nearest first. Enough to reach a factor of any whole product up to 36 million."""
_RESTARTS = 32  # all are tried at once, so a few more cost little
_FOLLOWING = 100.0
"""A derived column's error counts so many times, so that it is what moves."""


@np.errstate(all="ignore")  # a step may leave a formula's range, and every result is checked
def mend(
    system: System,
    values: Floats,
    errors: Floats,
    deduced: Mask,
    zeros: Mask,
    tally: Indices,
    thorough: bool,
) -> Floats:
    """Rows whose fills, the cells with an error above 0, keep all the rules that they can.

    Cells that were `deduced` move only if that fails, as it may after a rounding. Amounts that are
    `zeros` stay so if they well can. With `thorough`, a row that still breaks a declared rule is
    solved exactly. Each rule's rows go in `tally`.
    """
    absent = np.isnan(values)
    binding = system.touching(errors > 0)
    if absent.any():
        binding &= ~system.touching(absent)
        values = np.where(absent, 0, values)
    for k in system.followers:
        errors[:, k] *= _FOLLOWING
    loose = np.where(deduced, 0, errors)
    values = _clipped(system, _rounded(values, loose, system.grid), loose)
    _start(system, values, loose, absent)
    broken = system.broken(values, binding & (system.owner >= 0))
    # An equality within its tolerance is still made exact.
    inexact = (system.count(loose > 0) > 0) & system.alone & system.equality
    rows = np.flatnonzero(broken.any(axis=1) | inexact.any(axis=1))
    if len(rows):
        for owner in np.unique(system.owner[broken.any(axis=0)]):
            tally[owner] += broken[:, system.owner == owner].any(axis=1).sum()
        start, binding = values[rows], binding[rows]
        loose = reweighed(system, start, loose[rows], binding, zeros[rows])
        errors = np.where(loose > 0, loose, errors[rows])
        values[rows] = _by_rank(system, start, errors, loose, binding, thorough)
    return np.where(absent, np.nan, values)


def _start(system: System, values: Floats, errors: Floats, absent: Mask) -> None:
    """In place: put a number that fixes another column on a value that exists, and derive."""
    for atom in system.keyed:
        k = atom.columns[0]
        rows = np.flatnonzero((errors[:, k] > 0) & np.isnan(atom.image(values[:, k])))
        values[rows, k] = atom.keys[np.searchsorted(atom.midpoints, values[rows, k])]
    for k, formula in system.followers.items():
        if formula is not None:
            rows = np.flatnonzero((errors[:, k] > 0) & ~absent[:, formula.columns].any(axis=1))
            exact = formula.solve(values[rows], k, system.spreads[k])
            values[rows, k] = np.where(np.isnan(exact), values[rows, k], exact)
            values[:] = _clipped(system, _rounded(values, errors, system.grid), errors)


def _by_rank(
    system: System, start: Floats, errors: Floats, loose: Floats, binding: Mask, thorough: bool
) -> Floats:
    values = _settle(system, start, loose, binding)
    rank, declared = system.rank, system.rank == Rank.DECLARED
    rows = np.arange(len(start))
    for stage in range(4):
        broken = system.broken(values[rows], binding[rows])
        failed = broken.any(axis=1)
        if not failed.any():
            return values
        rows, broken = rows[failed], broken[failed]
        desperate = (broken & declared).any(axis=1, keepdims=True)
        negative = system.touching((values[rows] < 0) & system.positive & (errors[rows] > 0))
        yielding = (
            rank == Rank.LIMIT,
            (broken | negative) & (rank == Rank.FOUND),
            (desperate | negative) & (rank == Rank.FOUND),
            desperate & (rank == Rank.SIGN),
        )[stage] & binding[rows]
        binding[rows] &= ~yielding
        retried = yielding.any(axis=1)
        if stage == 0:
            retried |= (loose[rows] != errors[rows]).any(axis=1)
        if (at := rows[retried]).size:
            again = _settle(system, start[at], errors[at], binding[at])
            # A number goes below zero only if that keeps a declared rule.
            values[at] = _fewer(system, again, values[at], binding[at]) if stage == 3 else again
    if thorough:
        values[rows] = _last_resorts(system, start[rows], values[rows], errors[rows], binding[rows])
    return values


def _last_resorts(
    system: System, start: Floats, values: Floats, errors: Floats, binding: Mask
) -> Floats:
    """Slower ways, for the rows of `values` that still break a declared rule."""
    # What the observed cells put out of reach is met as nearly as can be already.
    hopeful = system.in_clauses(system.attainable(start, errors > 0)) > 0
    hopeful &= binding & (system.rank == Rank.DECLARED)
    whole = system.grid * system.whole
    if system.formulas:
        rows = np.flatnonzero(system.broken(values, hopeful).any(axis=1))
        for at in np.array_split(rows, 1 + len(rows) * _RESTARTS // system.batch) * bool(len(rows)):
            again = _restarted(system, start[at], errors[at], binding[at])
            values[at] = _fewer(system, again, values[at], binding[at])
    for k in np.flatnonzero(system.broken(values, hopeful).any(axis=1)):
        own = slice(k, k + 1)
        if np.count_nonzero(whole * system.curved * errors[k]) > 1:
            factors = _in_whole_numbers(system, start[own], errors[own], binding[own])
            if factors is not None:
                values[own] = factors
                continue
        if (solved := solve_row(system, start[k], values[k], errors[k], binding[k])) is not None:
            _finish(system, solved[None], errors[own], binding[own], whole)
            # Of equals, a program's row misses by the least, unless it took a curve for straight.
            rival, usual = (solved[None], values[own])[:: 1 if system.formulas else -1]
            values[own] = _fewer(system, rival, usual, binding[own])
    return values


def _restarted(system: System, start: Floats, errors: Floats, binding: Mask) -> Floats:
    """Of the moves from many other starts, the one that breaks least, and then lies nearest.

    A formula may be flat where the fills start, or have its root on another branch.
    """
    rng, n = np.random.default_rng(0), len(start)
    others = np.column_stack([rng.choice(domain.values, _RESTARTS) for domain in system.domains])
    each = np.arange(n).repeat(_RESTARTS)
    start, errors, binding = start[each], errors[each], binding[each]
    tried = np.where((errors > 0) & system.curved, np.tile(others, (n, 1)), start)
    for _ in range(2):  # the first may only reach the branch
        tried = _settle(system, tried, errors, binding)
    distances = (np.abs(tried - start) / np.where(errors > 0, errors, np.inf)).sum(axis=1)
    keys = np.stack([distances, system.broken(tried, binding).sum(axis=1)])
    return tried[np.arange(n) * _RESTARTS + np.lexsort(keys.reshape(2, n, -1))[:, 0]]


def _in_whole_numbers(system: System, row: Floats, errors: Floats, binding: Mask) -> Floats | None:
    """For a row whose product or ratio few whole numbers meet, the first that does, if any."""
    exact = least_move(system, np.where((row == 0) & (errors > 0), 1, row), errors, binding)
    for nudges in _FAR_NUDGES:
        tried, kept = _on_grid(system, exact, errors, binding, system.grid * system.whole, nudges)
        if kept[0]:
            return tried
    return None


def _fewer(system: System, rival: Floats, values: Floats, binding: Mask) -> Floats:
    """The values, but for the rival's rows that break fewer clauses."""
    theirs, ours = (system.broken(each, binding).sum(axis=1) for each in (rival, values))
    return np.where((theirs < ours)[:, None], rival, values)


def _settle(system: System, start: Floats, errors: Floats, binding: Mask) -> Floats:
    """The least move, rounded. Real numbers stay off their grid where only that keeps the rules."""
    exact = least_move(system, start, errors, binding)
    values = exact.copy()
    _finish(system, values, errors, binding, system.grid)
    rows = np.flatnonzero(system.broken(values, binding).any(axis=1))
    rows = rows[(errors[rows] * system.grid > 0).any(axis=1)]
    if not len(rows):
        return values
    rows = rows[~system.broken(exact[rows], binding[rows], errors[rows]).any(axis=1)]
    grids = [system.grid, *[system.grid * system.whole] * bool((system.grid * ~system.whole).any())]
    for grid, nudges in product(grids, _NUDGES):
        if not len(rows):
            break
        tried, kept = _on_grid(system, exact[rows], errors[rows], binding[rows], grid, nudges)
        values[rows[kept]] = tried[kept]
        rows = rows[~kept]
    return values


def _on_grid(
    system: System, exact: Floats, errors: Floats, binding: Mask, grid: Floats, nudges: Indices
) -> tuple[Floats, Mask]:
    """Each row rounded with the first nudge that keeps its clauses, and whether any does."""
    each = np.repeat(np.arange(len(exact)), len(nudges))
    steps = np.tile(nudges, len(exact))
    tried = _round_in_turn(system, exact[each], errors[each], binding[each], grid, steps)
    kept = ~system.broken(tried, binding[each]).any(axis=1).reshape(len(exact), -1)
    return tried[np.arange(len(exact)) * len(nudges) + kept.argmax(axis=1)], kept.max(axis=1)


def _round_in_turn(
    system: System, values: Floats, errors: Floats, binding: Mask, grid: Floats, nudges: Indices
) -> Floats:
    """Round each row's coarsest cell, let the others make up for it, and so on."""
    left = errors.copy()
    weights = np.abs(system.weights[system.equality]).max(axis=0, initial=0)
    coarseness = np.where(weights > 0, weights, 1e-9 / (1 + np.abs(values))) / (grid + 1e-9)
    off_grid = _rounded(values, errors, grid) != values
    while len(rows := np.flatnonzero((pending := (left > 0) & off_grid).any(axis=1))):
        k = np.where(pending[rows], coarseness[rows], -1).argmax(axis=1)
        values[rows, k] = (np.rint(values[rows, k] * grid[k]) + nudges[rows]) / grid[k]
        left[rows, k] = nudges[rows] = 0
        values[rows] = least_move(system, values[rows], left[rows], binding[rows])
        off_grid = np.abs(_rounded(values, left, grid) - values) > 1e-6 * errors
    _finish(system, values, errors, binding, grid)
    return values


def _finish(system: System, values: Floats, errors: Floats, binding: Mask, grid: Floats) -> None:
    """In place: round the cells that have a grid, and solve exactly for the others."""
    near = _rounded(values, errors, system.grid)
    # What lies on a grid but for the projection's own rounding is put on it.
    values[:] = np.where(np.abs(near - values) <= 1e-7 * errors, near, values)
    values[:] = _rounded(values, errors, grid)
    loose = errors * (grid == 0)
    polish(system, values, np.where(values == near, errors * (system.grid == 0), loose), binding)
    if (grid != system.grid).any():  # it may have lain near the grid by chance
        missed = system.broken(values, binding).any(axis=1, keepdims=True)
        polish(system, values, loose, binding & missed)
    values[:] = _clipped(system, values, errors)


def _rounded(values: Floats, errors: Floats, grid: Floats) -> Floats:
    scale = np.where(grid > 0, grid, 1)
    return np.where((errors > 0) & (grid > 0), np.rint(values * scale) / scale + 0.0, values)


def _clipped(system: System, values: Floats, errors: Floats) -> Floats:
    return np.where(errors > 0, np.clip(values, system.low, system.high), values)
