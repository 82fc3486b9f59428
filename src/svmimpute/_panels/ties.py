"""Keeping a column constant within its groups while rules deduce and move cells row by row."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from .._coded import CodedTable
from .._types import Floats, Indices, Mask
from .constants import find_constants, groups_of, value_of_each
from .layout import Layout


@dataclass(frozen=True, eq=False)
class Ties:
    groups: dict[int, Indices]
    """For each constant column, each row's group, in the table's order."""

    @classmethod
    def of(cls, table: CodedTable, columns: Iterable[int]) -> "Ties":
        """Those among some columns. A table without groups or time has none."""
        if table.keys is None:
            return cls({})
        layout = Layout.of(table.keys)
        measures = (j for j in columns if j not in table.keys.columns)
        tiers = find_constants(layout, table.values[layout.order], measures)
        return cls({j: groups_of(layout, tier)[layout.places] for j, tier in tiers.items()})

    def spread(self, values: Floats, holes: Mask) -> Floats:
        """With these holes given their group's commonest value, where it has one."""
        values = values.copy() if self.groups else values
        for j, groups in self.groups.items():
            rows = np.flatnonzero(holes[:, j])
            values[rows, j] = value_of_each(groups, values[:, j])[groups[rows]]
        return values

    def level(self, values: Floats, holes: Mask, broken: Callable[[Floats], Floats]) -> bool:
        """Where a group's holes differ, give them one value in place; and say if any did.

        It is their commonest, least or greatest: that with which the rows break fewest rules.
        """
        changed = False
        for j, groups in self.groups.items():
            rows = np.flatnonzero(holes[:, j] & ~np.isnan(values[:, j]))
            owners, fills = np.unique(groups[rows], return_inverse=True)[1], values[rows, j]
            if not len(rows) or ((usual := value_of_each(owners, fills))[owners] == fills).all():
                continue
            options, part, counts = np.tile(usual, (3, 1)), values[rows], []
            np.minimum.at(options[1], owners, fills)
            np.maximum.at(options[2], owners, fills)
            for option in options:
                part[:, j] = option[owners]
                counts.append(np.bincount(owners, broken(part)))
            values[rows, j], changed = options[np.argmin(counts, axis=0)[owners], owners], True
        return changed

    def share_of_groups(self, columns: Iterable[int]) -> float:
        """If all these columns are constant, their groups for each row; and otherwise 1."""
        if not set(columns) <= self.groups.keys():
            return 1.0
        return max(len(np.unique(self.groups[j])) / len(self.groups[j]) for j in columns)
