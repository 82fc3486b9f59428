"""An Arrow table with masks beside it: what a file is read into, and what comes back filled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._types import Indices, Mask


@dataclass(frozen=True, eq=False)
class MarkedTable:
    table: Any
    not_applicable: Mapping[str, Mask] = field(default_factory=dict)
    """By column, the nulls that are not holes: a word such as "none" has no place among numbers."""
    filled: Mapping[str, Indices] = field(default_factory=dict)
    """By column, the rows that were given a value."""

    def slice(self, start: int, stop: int) -> "MarkedTable":
        masks = {name: mask[start:stop] for name, mask in self.not_applicable.items()}
        filled = {
            name: rows[slice(*rows.searchsorted([start, stop]))] - start
            for name, rows in self.filled.items()
        }
        return MarkedTable(self.table[start:stop], masks, filled)
