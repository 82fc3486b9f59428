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
    moves = _moves(start, least_move(system, start, own, binding), own)
    if len(at := np.flatnonzero((zeros & (moves > 0)).any(axis=1))):
        own[at], moves[at] = _sparing(system, start[at], own[at], binding[at], zeros[at], moves[at])
    # Shares then go with the errors' fourth powers, as they do in the far tail of Student's t₄.
    errors = errors.copy()
    errors[rows] = own * np.clip(moves / _USUAL_MOVE, 1, _MOST_WIDENING)
    return errors


def _sparing(
    system: System, start: Floats, errors: Floats, binding: Mask, zeros: Mask, moves: Floats
) -> tuple[Floats, Floats]:
    """The errors and moves of the cheapest way: to lift all the zeros, one of them, or none."""
    n, width = start.shape
    furthest = np.where(zeros, moves, -1).argmax(axis=1)[:, None] == np.arange(width)
    ways = np.vstack([np.where(held, 0, errors) for held in (zeros, zeros & ~furthest)])
    start, binding = np.tile(start, (2, 1)), np.tile(binding, (2, 1))
    tried = least_move(system, start, ways, binding)
    failed = np.append(system.broken(tried, binding, ways).any(axis=1), np.zeros(n, bool))
    ways, moves = np.vstack([ways, errors]), np.vstack([_moves(start, tried, ways), moves])
    lifted = np.tile(zeros, (3, 1)) & (moves > 0)
    costs = np.where(failed, np.inf, (moves**2 + COST_OF_A_LEVEL**2 * lifted).sum(axis=1))
    best = costs.reshape(3, n).argmin(axis=0) * n + np.arange(n)
    return ways[best], moves[best]


def _moves(start: Floats, values: Floats, errors: Floats) -> Floats:
    return np.abs(values - start) / np.where(errors > 0, errors, np.inf)
