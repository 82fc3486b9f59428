"""Which groups each row belongs to, and its time."""

from dataclasses import dataclass, replace

import numpy as np

from .._types import Floats, Indices


@dataclass(frozen=True, eq=False)
class Keys:
    groups: Floats
    """Rows by group columns, the outermost first: a number for each label, NaN for a hole."""
    time: Floats | None
    day: float = 0.0
    """The length of a day if the times are dates, and otherwise 0."""
    columns: tuple[int, ...] = ()
    """For each group column and last the time, its place in the coded table."""

    def take(self, rows: Indices) -> "Keys":
        time = None if self.time is None else self.time[rows]
        return replace(self, groups=self.groups[rows], time=time)

    def followed_by(self, more: "Keys") -> "Keys":
        time = None if self.time is None or more.time is None else np.append(self.time, more.time)
        return replace(self, groups=np.vstack([self.groups, more.groups]), time=time)
