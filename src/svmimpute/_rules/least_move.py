"""The least move of a row's fills, in units of their errors, that makes its clauses hold.

It is an active-set method, run on all rows at once. Each round takes a row's worst broken clause
and its cheapest statement. A choice among values is made and pinned; a comparison or a formula
joins the set onto which the fills are projected. It may fail, so its result is checked.
"""

import numpy as np

from .._types import Floats, Indices, Mask
from .atoms import Dependency, Membership
from .system import System

_MOST_ROUNDS = 40  # most rows need under five; one that cycles is left to the exact solver
COST_OF_A_LEVEL = 2.0
"""Changing a guessed level counts as much as moving a number by so many errors."""
_RIDGE = 1e-11  # lets rules that imply each other be active together
_LEEWAY = 1e-8
"""In errors: what a projection's own rounding may leave, for `polish` to remove."""
_CANCELLED = 1e-9  # what is left of a cell that was moved to zero, as a share of its start
_MOST_SHRINKING = 0.75
"""Of a formula's positive column in one round, so that a step does not pass a pole at zero."""


def least_move(system: System, start: Floats, errors: Floats, binding: Mask) -> Floats:
    """Move the cells whose error is above 0. `binding` is rows by clauses: those that count."""
    values = _move(system, start, errors, binding)
    values[np.abs(values) < _CANCELLED * np.abs(start)] = 0
    polish(system, values, errors, binding)
    return np.where(np.isfinite(values).all(axis=1, keepdims=True), values, start)


def _move(system: System, start: Floats, errors: Floats, binding: Mask) -> Floats:
    values, origin, free = start.copy(), start.copy(), errors > 0
    errors = errors.copy()
    movable = (system.count(free) > 0) & binding[:, system.clause_of]
    active = movable & system.alone & system.equality
    required = np.zeros_like(active)
    leeway = _LEEWAY * system.reach(errors)
    rows, unsettled = np.arange(len(start)), active.any(axis=1)
    for _ in range(_MOST_ROUNDS):
        if unsettled.any():
            at = rows[unsettled]
            part = active[at]
            values[at], unsettled[unsettled] = _project(
                system, values[at], origin[at], errors[at], part
            )
            active[at] = part
        kept = system.in_clauses(system.truth(values[rows], leeway[rows])) > 0
        open_atoms = movable[rows] & ~kept[:, system.clause_of] & ~active[rows]
        waiting = np.flatnonzero(open_atoms.any(axis=1))
        if len(waiting):
            at = rows[waiting]
            chosen = _choose(system, values[at], errors[at], free[at], open_atoms[waiting])
            waiting, at, chosen = waiting[chosen >= 0], at[chosen >= 0], chosen[chosen >= 0]
            active[at, chosen] = system.smooth[chosen]
            for i in np.unique(chosen[~system.smooth[chosen]]):
                here = at[chosen == i]
                done = _pin(system, i, here, values, origin, errors, free, required)
                movable[here[~done], i] = False
            unsettled[waiting] = True
        rows = rows[unsettled]
        if not len(rows):
            break
        unsettled = np.ones(len(rows), bool)
    return values


def polish(system: System, values: Floats, errors: Floats, binding: Mask) -> None:
    """In place, solve for one cell of each statement that is still off its bound."""
    movable = (system.count(errors > 0) > 0) & binding[:, system.clause_of] & system.smooth
    for turn in range(3):  # one statement's cell may be another's
        excess = system.excess(values)
        near = np.abs(excess) <= 100 * _LEEWAY * system.reach(errors)
        off = np.where(system.equality, (excess != 0) & (~near | (turn == 0)), excess > 0)
        off &= movable & (near | system.alone)
        if not off.any():
            break
        for i in sorted(
            np.flatnonzero(off.any(axis=0)).tolist(), key=lambda i: not system.equality[i]
        ):
            _solve_one(system, i, values, errors, np.flatnonzero(off[:, i]))


def _solve_one(system: System, i: int, values: Floats, errors: Floats, rows: Indices) -> None:
    atom = system.atoms[i]
    columns = list(atom.columns)
    if i in system.formulas:
        slopes = np.abs(system.formulas[i].slopes(values[rows], system.spreads)) + 1e-300
    else:
        slopes = np.abs(system.weights[i, columns])
    own = errors[rows][:, columns]
    # A zero takes up a rounding error only if nothing else can.
    loosest = np.where(own > 0, slopes * own * (values[rows][:, columns] != 0), -1).argmax(axis=1)
    for place in np.unique(loosest):
        k, at = columns[place], rows[loosest == place]
        solved = atom.solve(values[at], k, system.spreads[k])
        values[at, k] = np.where(np.isnan(solved), values[at, k], solved)


def _choose(system: System, values: Floats, errors: Floats, free: Mask, options: Mask) -> Indices:
    """Each row's cheapest option in its dearest clause, or −1."""
    reach = system.reach(errors)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        costs = np.abs(system.excess(values) + system.margins) / reach
    costs[~system.attainable(values, free) | (reach == 0)] = np.inf
    for i in np.flatnonzero(options.any(axis=0) & ~system.smooth):
        costs[:, i] = _cost_of_choice(system, system.atoms[i], values, errors)
    costs[~options | np.isnan(costs)] = np.inf
    cheapest = np.minimum.reduceat(costs, system.starts, axis=1)
    cheapest[np.isinf(cheapest)] = -1
    dearest = cheapest.argmax(axis=1)
    chosen = np.where(system.clause_of == dearest[:, None], costs, np.inf).argmin(axis=1)
    return np.where(cheapest.max(axis=1) >= 0, chosen, -1)


def _cost_of_choice(system: System, atom: object, values: Floats, errors: Floats) -> Floats:
    assert isinstance(atom, Membership | Dependency)
    k = atom.columns[-1]
    if isinstance(atom, Dependency):  # first where the image is settled, and only the key can move
        return np.where(errors[:, k] > 0, 1, 100) * COST_OF_A_LEVEL
    # A cell that was pinned may be pinned anew, but last of all.
    error = np.where(errors[:, k] > 0, errors[:, k], 1e-3 * system.spreads[k])
    if system.category[k] or not atom.inside:
        return COST_OF_A_LEVEL * system.spreads[k] / error
    return np.abs(values[:, k, None] - np.array(atom.values)).min(axis=1) / error


def _pin(
    system: System,
    i: int,
    rows: Indices,
    values: Floats,
    origin: Floats,
    errors: Floats,
    free: Mask,
    required: Mask,
) -> Mask:
    """Give a cell a value that meets atom `i` and those met before. Marks the rows that had one."""
    atom, k = system.atoms[i], system.atoms[i].columns[0]
    done = np.zeros(len(rows), bool)
    if isinstance(atom, Dependency):
        fixed = atom.columns[1]
        if atom in system.keyed and not system.category[fixed]:
            _pin_key(atom, rows, values, origin, errors)
        # A guessed level is better founded than a guessed number that stands for it.
        level_leads = system.category[fixed] and not system.category[k]
        done = (errors[rows, fixed] > 0) & ~(level_leads & (errors[rows, k] > 0))
        done |= ~free[rows, k]
        at = rows[done]
        origin[at, fixed] = values[at, fixed] = atom.image(values[at, k])
        errors[at, fixed] = 0
    if done.all():
        return done
    at = rows[~done]
    required[at, i] = True
    candidates = _candidates(system, i)
    allowed = np.tile((candidates >= system.low[k]) & (candidates <= system.high[k]), (len(at), 1))
    for other in np.flatnonzero(required[at].any(axis=0)):
        earlier = system.atoms[other]
        if isinstance(earlier, Membership | Dependency) and earlier.columns[0] == k:
            allowed &= earlier.admits(values[at], k, candidates) | ~required[at, other, None]
    ranking = (
        np.arange(len(candidates))
        if system.category[k]
        else np.abs(candidates - origin[at, k, None])
    )
    done[~done] = possible = allowed.any(axis=1)
    required[at[~possible], i] = False
    if possible.any():
        best = candidates[np.where(allowed, ranking, np.inf).argmin(axis=1)][possible]
        origin[at[possible], k] = values[at[possible], k] = best
        errors[at[possible], k] = 0
    return done


def _pin_key(
    atom: Dependency, rows: Indices, values: Floats, origin: Floats, errors: Floats
) -> None:
    """Where both numbers are guesses, take the observed pair that is nearest to the two."""
    at = rows[(errors[rows][:, atom.columns] > 0).all(axis=1)]
    costs = sum(
        ((seen - origin[at, j, None]) / errors[at, j, None]) ** 2
        for j, seen in zip(atom.columns, (atom.keys, atom.images), strict=True)
    )
    key = atom.columns[0]
    origin[at, key] = values[at, key] = atom.keys[np.argmin(costs, axis=1)]
    errors[at, key] = 0


def _candidates(system: System, i: int) -> Floats:
    atom = system.atoms[i]
    domain = system.domains[atom.columns[0]]
    if isinstance(atom, Dependency) and not domain.category:
        return atom.keys
    if isinstance(atom, Membership) and atom.inside and not domain.category:
        return np.array(atom.values)
    return domain.values


def _project(
    system: System, values: Floats, origin: Floats, errors: Floats, active: Mask
) -> tuple[Floats, Mask]:
    """The point nearest `origin` on the active bounds, and the rows that must be projected again.

    Of the inequalities that pull a row towards their bound, the strongest leaves `active`.
    """
    width = int(active.sum(axis=1).max())
    if not width:
        return origin, np.zeros(len(values), bool)
    rows = np.arange(len(values))[:, None]
    slots = np.argsort(~active, axis=1, kind="stable")[:, :width]
    used = active[rows, slots]
    slopes = system.weights[slots]
    curved = np.zeros(values.shape, bool)
    for i, formula in system.formulas.items():
        at, slot = np.nonzero((slots == i) & used)
        if len(at):
            cells = (at[:, None], slot[:, None], np.array(formula.columns))
            slopes[cells] = formula.slopes(values[at], system.spreads)
            curved[at[:, None], formula.columns] = True
    excess = (system.excess(values) + system.margins)[rows, slots]
    excess += (slopes @ np.where(errors > 0, origin - values, 0)[:, :, None])[:, :, 0]
    slopes *= errors[:, None, :]
    sizes = np.abs(slopes).max(axis=2)
    used &= (sizes > 0) & np.isfinite(sizes) & np.isfinite(excess)
    sizes[~used] = np.inf
    slopes = np.where(used[:, :, None], slopes, 0) / sizes[:, :, None]
    target = (np.where(used, excess, 0) / sizes)[:, :, None]
    gram = slopes @ slopes.transpose(0, 2, 1)
    inverse = np.linalg.inv(gram + _RIDGE * np.eye(width))
    pulls = inverse @ target
    pulls += inverse @ (target - gram @ pulls)  # takes the ridge's bias out
    step = origin - errors * (slopes * pulls).sum(axis=1) - values
    again = np.zeros(len(values), bool)
    if curved.any():
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            shrinking = np.where(curved & (values > 0) & system.positive, -step / values, 0)
        step *= (_MOST_SHRINKING / np.maximum(shrinking.max(axis=1), _MOST_SHRINKING))[:, None]
        again = (curved & (np.abs(step) > 1e-7 * np.abs(values) + 1e-12 * errors)).any(axis=1)
    pulls = np.where(used & ~system.equality[slots], pulls[:, :, 0], 0)
    released = np.flatnonzero(pulls.min(axis=1) < -1e-9)
    active[released, slots[released, pulls[released].argmin(axis=1)]] = False
    again[released] = True
    return np.where(errors > 0, values + step, values), again
