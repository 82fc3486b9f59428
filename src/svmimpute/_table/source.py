"""What every kind of table offers: its columns one at a time, and a filled copy."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Protocol

from .._types import Mask
from . import objects
from .cells import Cells, Fill

FEW_ROWS = 40  # up to here, Python's objects cost less than a library's calls for each column


class Source(Protocol):
    """The caller's table. It is never changed."""

    names: tuple[Hashable, ...]
    n_rows: int
    named: bool
    """False for an array, whose columns go by position."""

    def read(self, position: int) -> Cells:
        """One column."""

    def as_objects(self) -> list[list[Any]] | None:
        """Every column as Python's objects, if there is a quick way to them."""

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> Any:
        """A table of the same kind: the columns `keep` with their fills, then the flags."""


def check_unique(names: Sequence[Hashable]) -> tuple[Hashable, ...]:
    """The column names, if no two are the same."""
    counts = Counter(None if objects.is_empty(name) else name for name in names)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated:
        listed = ", ".join(map(repr, repeated))
        raise ValueError(f"Column names are repeated: {listed}. Give each column its own name.")
    return tuple(names)
