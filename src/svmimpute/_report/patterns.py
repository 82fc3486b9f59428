"""Which columns are missing together."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._text import TextTable, count, for_notebook, percent, shorten, show
from .._types import Indices, Mask
from .facts import Pattern

_BANDS = 120  # about as many as a strip on the page can show
# A saved model holds the combinations, so they are capped: at all that eight columns can make,
# and in a wide table at fewer, which together have this many cells.
_FEWEST, _MOST, _MOST_CELLS = 6, 256, 20_000
_PRINTED = 30


def find_pattern(names: tuple[Hashable, ...], holes: Mask) -> Pattern:
    incomplete = np.flatnonzero(holes.any(axis=0))
    if not len(incomplete):
        return Pattern((), np.zeros((0, 0)), ())
    holes = np.ascontiguousarray(holes[:, incomplete])
    n_bands = min(_BANDS, len(holes))
    sizes = len(holes) // n_bands + (np.arange(n_bands) < len(holes) % n_bands)
    starts = np.cumsum(sizes) - sizes
    counted = [np.add.reduceat(column, starts, dtype=np.intp) for column in holes.T]
    shares = (counted / sizes).astype(np.float32)
    packed = np.packbits(holes, axis=1)
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    _, rows, counts = np.unique(keys, return_index=True, return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: np.clip(_MOST_CELLS // len(shares), _FEWEST, _MOST)]
    combinations = tuple(
        (tuple(names[j] for j in incomplete[holes[rows[k]]].tolist()), int(counts[k])) for k in kept
    )
    return Pattern(tuple(names[j] for j in incomplete), shares, combinations)


@dataclass(frozen=True, eq=False, repr=False)
class PatternTable:
    """The combinations of holes that rows have, commonest first. docs/report.md describes it."""

    columns: tuple[Hashable, ...]
    missing: Mask
    rows: Indices
    other_rows: int

    def to_dict(self) -> dict[Hashable, list[Any]]:
        """The table as a dictionary of columns, which any data-frame library takes."""
        key = "rows"
        while key in self.columns:
            key += "_"
        flags = dict(zip(self.columns, self.missing.T.tolist(), strict=True))
        return {key: self.rows.tolist(), **flags}

    def __repr__(self) -> str:
        table, rest = self._printed()
        return f"{table.as_text()}\n{rest}"

    def _repr_html_(self) -> str:
        table, rest = self._printed()
        return for_notebook(f"{table.as_html()}<p>{rest}</p>")

    def _printed(self) -> tuple[TextTable, str]:
        total = int(self.rows.sum()) + self.other_rows
        lines = [
            [f"{n:,}", percent(n / total), *np.where(missing, "x", ".")]
            for n, missing in zip(self.rows[:_PRINTED], self.missing, strict=False)
        ]
        left = total - int(self.rows[:_PRINTED].sum())
        rest = "x marks a hole." + f" Rarer combinations have {count(left, 'row')}." * bool(left)
        header = ["rows", "share", *(shorten(show(name)) for name in self.columns)]
        return TextTable(header, lines, words=()), rest


def tabulate(pattern: Pattern, n_rows: int) -> PatternTable:
    combinations = pattern.combinations or (((), n_rows),)
    places = {repr(name): j for j, name in enumerate(pattern.names)}  # NaN is not NaN
    missing = np.zeros((len(combinations), len(places)), bool)
    for row, (names, _) in zip(missing, combinations, strict=True):
        row[[places[repr(name)] for name in names]] = True
    rows = np.array([n for _, n in combinations])
    return PatternTable(pattern.names, missing, rows, n_rows - int(rows.sum()))
