"""Skip logic: a follow-up question has no value where its filter question has certain answers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from .._types import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class Condition:
    follow_up: int | None
    """None for a column that is not coded, whose answers still tell of the filter."""
    filter: int
    codes: tuple[float, ...]
    """The filter's coded values at which the follow-up does not apply."""
    reach: float
    """How far from a code a fill may lie and still be written as it: half a step, or nothing."""
    answered: Mask
    """The rows in which the follow-up has a value."""
    undecided: Mask
    """The rows in which the filter's fill says whether the follow-up applies."""

    def skips(self, answers: Floats) -> Mask:
        return np.asarray((np.abs(answers[..., None] - self.codes) <= self.reach).any(axis=-1))

    def allows(self, values: Floats, column: int, rows: Indices, candidates: Floats) -> Mask | bool:
        """Someone who gave a wage cannot be without a job."""
        return column != self.filter or ~(self.answered[rows, None] & self.skips(candidates))

    def hiding(self, hidden: Mask) -> "Condition":
        """A hidden answer tells nothing of the filter, and is always to be filled."""
        kept = True if self.follow_up is None else ~hidden[:, self.follow_up]
        return replace(self, answered=self.answered & kept, undecided=self.undecided & kept)


def follow_ups(conditions: Iterable[Condition], column: int) -> tuple[int, ...]:
    """The coded columns that a filter governs, through chains of filters too."""
    links = [(c.filter, c.follow_up) for c in conditions if c.follow_up is not None]
    found = {column}
    while new := {after for before, after in links if before in found} - found:
        found |= new
    return tuple(sorted(found - {column}))
