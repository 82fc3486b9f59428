"""The splitter, which holds a column's observed cells out as its real holes lie.

Where the holes take whole clusters, or every copy of a row, a cell held out alone would be far
easier to fill than a hole. So each column has *units* of rows that are held out together.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Mask
from .groups import Groups
from .table import CodedTable

_LEAST_HOLES = 5  # fewer say nothing of how holes lie
_LEAST_CLUSTERS = 8  # with fewer, one held-out cluster would decide the validation
_LEAST_WHOLE = 0.2  # a smaller share of holes in empty clusters moves the error by under a tenth
_SURE_Z = 4.0  # high, since every column that repeats its values is tried as the cluster
_LEAST_COPIES = 0.1  # a smaller share of copied rows moves the error by under a twentieth
_CHUNK_CELLS = 100_000  # hashed at once, within the processor's cache
_MEASUREMENTS = 2  # rows that agree in so many fractional numbers do not agree by chance


@dataclass(frozen=True, eq=False)
class Splitter:
    table: CodedTable
    groups: Mapping[int, Groups]

    def hold_out(
        self, column: int, rows: Indices, share: float, most: int, rng: np.random.Generator
    ) -> tuple[Indices, Indices]:
        """Among shuffled rows, the places of up to `most` to hold out, and of those to train on."""
        units, places = self.units(column), np.arange(len(rows))
        if units is None:
            count = min(most, _count(share, len(rows)))
            return places[:count], places[count:]
        tickets = rng.random(units.max() + 1)[units[rows]]
        held = (tickets <= np.quantile(tickets, share)) & (tickets < tickets.max())
        return places[held][:most], places[~held]

    def hide(
        self, columns: Iterable[int], usable: Mask, share: float, rng: np.random.Generator
    ) -> Mask:
        """That share of each column's usable cells, in other rows for each; never all of them."""
        hidden = np.zeros_like(usable)
        for j in columns:
            rows = np.flatnonzero(usable[:, j])
            if self.units(j) is None or not len(rows):
                hidden[rng.choice(rows, _count(share, len(rows)), replace=False), j] = True
            else:
                hidden[rows[self.hold_out(j, rows, share, len(rows), rng)[0]], j] = True
        return hidden

    def folds(
        self, column: int, k: int, rng: np.random.Generator, most_whole: float = 1.0
    ) -> NDArray[np.int8]:
        """A fold for each row of the table."""
        units = self.units(column, most_whole)
        count = len(self.table.values) if units is None else units.max() + 1
        folds = rng.permuted(np.resize(np.arange(k, dtype=np.int8), count))
        return folds if units is None else folds[units]

    def one_of_each(self, column: int, rows: Indices) -> Indices:
        """The first of these rows in each unit, for a test that takes rows as independent."""
        units = self.units(column)
        return (
            rows if units is None else rows[np.sort(np.unique(units[rows], return_index=True)[1])]
        )

    def units(self, column: int, most_whole: float = 1.0) -> Indices | None:
        """For each row a number that its unit shares, or None if every row stands alone.

        As large a share of the clusters are units as the holes show, but `most_whole` at most.
        """
        if column not in self._found:
            self._found[column] = self._clusters(column)
        share, clusters = self._found[column]
        if clusters is None:
            return None
        n_clusters = clusters.max() + 1
        whole = np.random.default_rng(0).random(n_clusters) < min(share, most_whole)
        units = np.where(whole[clusters], clusters, n_clusters + np.arange(len(clusters)))
        return np.unique(units, return_inverse=True)[1]

    @cached_property
    def _found(self) -> dict[int, tuple[float, Indices | None]]:
        return {}

    def _clusters(self, column: int) -> tuple[float, Indices | None]:
        """The clusters that the holes most often take whole, and how often."""
        if self.table.units is not None:
            return 1.0, self.table.units
        holes = np.flatnonzero(self.table.holes[:, column])
        seen = np.flatnonzero(~np.isnan(self.table.values[:, column]))
        if len(holes) < _LEAST_HOLES:
            sample = self.table.values[:100]
            measured = np.count_nonzero((sample % 1 > 0).any(axis=0)) >= _MEASUREMENTS
            copies = self._copies(without=None) if measured else None
            enough = copies is not None and len(np.unique(copies[seen])) >= _LEAST_CLUSTERS
            return 1.0, copies if enough else None
        best, found = _LEAST_WHOLE, None
        for ids, unknown in self._candidates(column):
            share = _share_in_empty_clusters(ids, unknown, holes, seen)
            if share > best:
                best, found = share, np.where(ids == unknown, unknown + np.arange(len(ids)), ids)
        return best, found

    def _candidates(self, column: int) -> Iterator[tuple[NDArray[np.integer], int]]:
        """Each way to cluster the rows, with the number that stands for an unknown cluster."""
        if (copies := self._copies(without=column)) is not None:
            yield copies, len(copies)
        for j, groups in self.groups.items():
            if j != column and len(groups.keys) > _LEAST_CLUSTERS:
                yield groups.ids, len(groups.keys)

    def _copies(self, without: int | None) -> Indices | None:
        """Rows that are equal, but for one column, get one number. None if few rows repeat."""
        if self._row_signatures is None:
            return None
        own = 0 if without is None else _signatures(self.table.values[:, [without]], without)
        return np.unique(self._row_signatures - own, return_inverse=True)[1]

    @cached_property
    def _row_signatures(self) -> NDArray[np.uint64] | None:
        values = self.table.values
        parts = np.array_split(values, 1 + values.size // _CHUNK_CELLS)
        total = np.concatenate([_signatures(part, 0) for part in parts])
        repeats = np.count_nonzero(np.diff(np.sort(total)) == 0)
        return total if repeats > _LEAST_COPIES * len(total) else None


def _signatures(values: Floats, first_column: int) -> NDArray[np.uint64]:
    """For each row the sum of a hash of its cells, which tells rows apart."""
    bits = np.where(np.isnan(values), np.inf, values).view(np.uint64)
    odd = 2 * (first_column + np.arange(values.shape[1], dtype=np.uint64))
    for factor in (odd + np.uint64(0x9E3779B97F4A7C15), np.uint64(0xBF58476D1CE4E5B9)):
        bits = (bits ^ bits >> np.uint64(32)) * factor
    return np.asarray(bits.sum(axis=1))


def _count(share: float, n_rows: int) -> int:
    """At least one, and never all."""
    return max(0, min(max(1, round(share * n_rows)), n_rows - 1))


def _share_in_empty_clusters(
    ids: NDArray[np.integer], unknown: int, holes: Indices, seen: Indices
) -> float:
    """The share of holes with no observed cell in their cluster, beyond what chance would leave."""
    counts = np.bincount(ids[seen], minlength=unknown + 1)[:unknown]
    if counts.all() or np.count_nonzero(counts) < _LEAST_CLUSTERS:
        return 0.0
    at_holes = np.bincount(ids[holes], minlength=unknown + 1)[:unknown]
    n_holes = max(at_holes.sum(), 1)
    # An observed cell that is held out alone leaves its cluster empty if it is the only one.
    found, by_chance = at_holes[counts == 0].sum() / n_holes, np.sum(counts == 1) / counts.sum()
    error = np.sqrt((by_chance * (1 - by_chance) + 1 / n_holes) / n_holes)
    return (
        float((found - by_chance) / (1 - by_chance)) if found - by_chance > _SURE_Z * error else 0
    )


def like_the_holes(known: Mask, wanted: Mask, rng: np.random.Generator) -> Mask:
    """Cells to hide in held-out rows, so that they lack what the rows to be filled lack.

    Both arguments say which inputs have a value. Each held-out row borrows the holes of a row to
    be filled, in the columns and with the chance that bring its rate of holes up to theirs.
    """
    if not len(wanted):
        return np.zeros_like(known)
    have, want = 1 - known.mean(axis=0), 1 - wanted.mean(axis=0)
    error = np.sqrt(have * (1 - have) * (1 / len(known) + 1 / len(wanted)))
    chance = np.where(want - have > 2 * error, (want - have) / (want * (1 - have) + 1e-12), 0)
    lenders = rng.integers(len(wanted), size=len(known))
    return ~wanted[lenders] & (rng.random((len(known), 1)) < chance)
