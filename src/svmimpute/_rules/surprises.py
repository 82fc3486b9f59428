"""Errors for a least move, where real ones are not normal: they have heavy tails, and exact zeros.

Under normal errors every hole of a sum takes a share of what it lacks. But a large remainder is
nearly always one part's doing, and an amount that is thought to be zero is seldom a crumb.
"""

import numpy as np

from .._types import Floats, Mask
from .least_move import COST_OF_A_LEVEL, least_move
from .system import System

_USUAL_MOVE = 3.0  # in errors; up to here they are as good as normal
_MOST_WIDENING = 100.0  # tolerances are reckoned in errors too


def reweighed(system: System, start: Floats, errors: Floats, binding: Mask, zeros: Mask) -> Floats:
    """The errors, wider for cells that must move far, and 0 for `zeros` that had better stay."""
    shared = (system.count(errors > 0) > 1) & system.equality
    rows = np.flatnonzero(shared.any(axis=1))
    if not len(rows):
        return errors
    start, own, binding, zeros = start[rows], errors[rows], binding[rows], zeros[rows]
    moved = least_move(system, start, own, binding)
    if len(at := np.flatnonzero((zeros & (moved != 0)).any(axis=1))):
        own[at], moved[at] = _sparing(system, start[at], own[at], binding[at], zeros[at], moved[at])
    # Shares then go with the errors' fourth powers, as they do in the far tail of Student's t₄.
    errors = errors.copy()
    errors[rows] = own * np.clip(_moves(start, moved, own) / _USUAL_MOVE, 1, _MOST_WIDENING)
    return errors


def _sparing(
    system: System, start: Floats, errors: Floats, binding: Mask, zeros: Mask, moved: Floats
) -> tuple[Floats, Floats]:
    """The errors and values of the cheapest way: to lift all the zeros, one of them, or none."""
    n, width = start.shape
    furthest = np.where(zeros, _moves(start, moved, errors), -1).argmax(axis=1)[
        :, None
    ] == np.arange(width)
    ways = np.vstack([np.where(held, 0, errors) for held in (zeros, zeros & ~furthest)])
    binding = np.tile(binding, (2, 1))
    tried = least_move(system, np.tile(start, (2, 1)), ways, binding)
    failed = np.append(system.broken(tried, binding, ways).any(axis=1), np.zeros(n, bool))
    ways, tried = np.vstack([ways, errors]), np.vstack([tried, moved])
    lifted = np.tile(zeros, (3, 1)) & (tried != 0)
    crumbs = np.minimum(np.log(np.abs(tried) / system.middles), 0)
    costs = _moves(np.tile(start, (3, 1)), tried, ways) ** 2
    costs += np.where(lifted, COST_OF_A_LEVEL**2 + crumbs**2, 0)
    costs = np.where(failed, np.inf, costs.sum(axis=1))
    best = costs.reshape(3, n).argmin(axis=0) * n + np.arange(n)
    return ways[best], tried[best]


def _moves(start: Floats, values: Floats, errors: Floats) -> Floats:
    return np.abs(values - start) / np.where(errors > 0, errors, np.inf)
