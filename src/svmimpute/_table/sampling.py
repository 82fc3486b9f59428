"""A bounded sample of a table that is seen a part at a time, with the rows of its rare levels.

Each row has a random rank, which hangs only on the seed and its place. The sample is the rows of
lowest rank, and for each level of each column the few of lowest rank. So it is the same however
the table is cut into parts, and in whatever order they are merged.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from .._types import Floats, Indices, Mask
from .cells import LABELLED, Cells

# The fit's memory goes with the cells, and its error hardly falls past this many.
SAMPLE_CELLS = 2_500_000
# A table of up to this many samples is fitted whole, which takes under 2 GB.
WHOLE_SAMPLES = 4
_FEWEST_ROWS = 5_000
# Enough to learn a level from, and few enough to leave the common ones their weight.
_ROWS_A_LEVEL = 20

Stratum = tuple[Any, bool]
"""An Arrow array with a key or a null for each row. True asks for several rows of each key."""


def sample_rows(n_columns: int) -> int:
    """The rows that a sample has by default."""
    return max(SAMPLE_CELLS // max(n_columns, 1), _FEWEST_ROWS)


def ranks_from(seed: int, start: int, n_rows: int) -> Floats:
    # Not the seed's own stream: a simulated table may hold those very numbers in a column.
    stream = np.random.SeedSequence(seed, spawn_key=tuple(b"ranks"))
    return np.random.Generator(np.random.PCG64(stream).advance(start)).random(n_rows)


def strata_of(cells: Cells, codes: Sequence[Any], is_category: bool) -> list[Stratum]:
    """What a sample is to cover in a typed column: its holes, its values and its levels."""
    is_hole = cells.empty | cells.holding(codes)
    if cells.kind in LABELLED:
        levels = pa.array(map(str, cells.labels), pa.large_string())
        keys = levels.take(pa.array(cells.values, mask=cells.empty))
    else:
        wanted = (is_category or cells.kind == "boolean") & ~cells.empty
        keys = pa.array(cells.values[wanted]).cast(pa.large_string())
        keys = keys.take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))
    return [(pa.array(is_hole), True), (keys, True)]


@dataclass(frozen=True, eq=False)
class Pool:
    """Some rows that may end in the sample."""

    rows: Any
    places: Indices
    ranks: Floats
    strata: list[Stratum | None]
    """None where there were too many keys to cover."""


@dataclass(frozen=True)
class Sampler:
    size: int
    reach: float
    """No higher rank can be among the `size` lowest."""
    n_columns: int
    take: Callable[[Any, Indices], Any]
    concat: Callable[[list[Any]], Any]

    @classmethod
    def of(cls, size: int, n_rows: int, *rest: Any) -> "Sampler":
        """For a table of `n_rows`, or somewhat fewer."""
        return cls(size, (1.1 * size + 5 * size**0.5) / n_rows, *rest)  # with some to spare

    def split(self, part: Pool) -> tuple[Pool, Pool]:
        """Of one part: the rows that may be among the lowest ranks, and those that cover levels."""
        low = part.ranks <= self.reach
        return self._some(Pool(part.rows, part.places, part.ranks, []), low), self.covering([part])

    def covering(self, pools: Sequence[Pool]) -> Pool:
        """The rows that cover the levels of all these."""
        pool = self._joined(pools)
        order, kept = np.argsort(pool.ranks, kind="stable"), np.zeros(len(pool.ranks), bool)
        for j, stratum in enumerate(pool.strata):
            if stratum is None or stratum[0].null_count == len(order):
                continue
            coded = stratum[0].dictionary_encode()
            # A column may add at most its share of the sample's size.
            room = self.size // self.n_columns // len(coded.dictionary)
            if not room:
                pool.strata[j] = None
                continue
            codes = np.asarray(coded.indices.fill_null(len(coded.dictionary)))
            codes = codes.astype(np.min_scalar_type(len(coded.dictionary)))[order]
            counts = np.bincount(codes)
            starts, counts = np.cumsum(counts) - counts, counts[: len(coded.dictionary)]
            nth = np.arange(min(room, _ROWS_A_LEVEL if stratum[1] else 1))
            firsts = (starts[: len(counts), None] + nth)[nth < counts[:, None]]
            kept[order[np.argsort(codes, kind="stable")[firsts]]] = True
        return self._some(pool, kept)

    def finish(self, low: Sequence[Pool], covering: Pool) -> tuple[Any, Indices]:
        """The sample in the table's order, and its rows' places."""
        common = self._joined(low)
        highest = np.sort(common.ranks)[: self.size][-1] if len(common.ranks) else -1
        covering = self.covering([covering])
        rare = self._some(
            Pool(covering.rows, covering.places, covering.ranks, []), covering.ranks > highest
        )
        pool = self._joined([self._some(common, common.ranks <= highest), rare])
        order = np.argsort(pool.places)
        return self.take(pool.rows, order), pool.places[order]

    def _some(self, pool: Pool, which: Mask) -> Pool:
        rows = np.flatnonzero(which)
        strata = [stratum and (stratum[0].take(rows), stratum[1]) for stratum in pool.strata]
        return Pool(self.take(pool.rows, rows), pool.places[rows], pool.ranks[rows], strata)

    def _joined(self, pools: Sequence[Pool]) -> Pool:
        strata: list[Stratum | None] = []
        for own in zip(*(pool.strata for pool in pools), strict=True):
            strata.append((pa.concat_arrays([s[0] for s in own]), own[0][1]) if all(own) else None)
        places, ranks = (
            np.concatenate([getattr(p, name) for p in pools]) for name in ("places", "ranks")
        )
        return Pool(self.concat([pool.rows for pool in pools]), places, ranks, strata)
