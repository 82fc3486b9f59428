"""Fill the holes that a rule leaves no choice about."""

import numpy as np

from .._types import Floats, Indices, Mask
from .atoms import Atom, Formula
from .system import Rank, System


@np.errstate(all="ignore")
def deduce(system: System, values: Floats, holes: Mask, rank: Rank, tally: Indices) -> None:
    """Fill in place what the clauses up to `rank` settle, and count the cells for each rule.

    A clause settles a cell when its other statements are false and the last lacks only that cell.
    """
    able = system.decides & (system.rank[system.clause_of] <= rank)
    rows = np.flatnonzero((holes & np.isnan(values)).any(axis=1))
    while len(rows):
        part = values[rows]
        lacking = system.count(np.isnan(part))
        forced = able & (lacking == 1)
        if (forced & ~system.alone).any():
            undecided = system.in_clauses((lacking > 0) | system.truth(part))
            forced &= (undecided == 1)[:, system.clause_of]
        changed = np.zeros(len(rows), bool)
        turns = np.flatnonzero(forced.any(axis=0))
        for i in turns[np.argsort(system.looseness[turns], kind="stable")]:  # the exact first
            atom, clause = system.deciding[i], system.clause_of[i]
            assert atom is not None
            chosen = np.flatnonzero(forced[:, i])
            for k in atom.columns:
                at = chosen[np.isnan(part[chosen, k]) & holes[rows[chosen], k]]
                if len(at):
                    part[at, k] = _solve(system, atom, part[at], k, system.rank[clause] > 0)
                    at = at[~np.isnan(part[at, k])]
                    tally[system.owner[clause]] += len(at)
                    changed[at] = True
        values[rows] = part
        rows = rows[changed & (np.isnan(part) & holes[rows]).any(axis=1)]


def _solve(system: System, atom: Atom, rows: Floats, k: int, found: bool) -> Floats:
    """The cell's value, or NaN where a found rule would need one that the column cannot take."""
    domain, grid = system.domains[k], system.grid[k]
    rows[:, k] = exact = atom.solve(rows, k, domain.spread)
    if grid:
        rows[:, k] = np.rint(exact * grid) / grid + 0.0
        if not domain.whole:
            rows[:, k] = np.where(atom.holds(rows), rows[:, k], exact)
    low = max(system.low[k], 0) if found and not domain.signed else system.low[k]
    rows[:, k] = np.clip(rows[:, k], low, system.high[k])
    if not (found or isinstance(atom, Formula)):
        return rows[:, k]  # as near as can be
    # A root may be the wrong one of two, and is then sought again from the guess.
    return np.where(atom.holds(rows), rows[:, k], np.nan)
