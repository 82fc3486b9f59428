"""Which of a cell's candidates the rules allow, beside the rest of its row."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._types import Floats, Indices, Mask
from .atoms import Clause, Dependency, Formula, Rule


class _Entry(NamedTuple):
    rule: int
    clause: Clause
    others: list[int]
    following: list[int]
    """Those of the other columns whose fills are worked out from this one."""


class Restriction:
    """Equalities are left out, since no candidate would meet one."""

    def __init__(self, rules: Sequence[Rule], followers: Callable[[int], set[int]]) -> None:
        entries = defaultdict(list)
        for i, rule in enumerate(rules):
            for clause in rule.clauses if not rule.equation else ():
                read = {j for atom in clause for j in atom.columns}
                fixed = {atom.columns[1] for atom in clause if isinstance(atom, Dependency)}
                for j in read:
                    others = read - {j}
                    following = others & (followers(j) | fixed)
                    entries[j].append(_Entry(i, clause, sorted(others), sorted(following)))
        self.entries: dict[int, list[_Entry]] = dict(entries)

    def verdicts(
        self, values: Floats, known: Floats, column: int, rows: Indices, candidates: Floats
    ) -> Iterator[tuple[int, Indices, Mask]]:
        """For each clause: its rule, the places in `rows` that it restricts, and what it allows.

        A cell that follows from this one restricts it only if it is `known`, or neither could move.
        """
        part = values[rows]
        for rule, clause, others, following in self.entries.get(column, ()):
            free = np.isnan(part[:, others]).any(axis=1)
            if following:
                free |= np.isnan(known[rows[:, None], following]).any(axis=1)
            for atom in clause:
                if column not in atom.columns:
                    free |= atom.holds(part)
            if len(at := np.flatnonzero(~free)):
                kept = np.zeros((len(at), candidates.shape[1]), bool)
                for atom in clause:
                    if column in atom.columns and not isinstance(atom, Formula):
                        kept |= atom.admits(part[at], column, candidates[at])
                yield rule, at, kept
