"""Each column as a block of numbers on a common scale. The blocks side by side are the design."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .._coded import CodedTable
from .._coded.traits import PLAIN
from .._runtime.tasks import spread
from .._types import Floats, Indices, Mask
from .calendar import find_calendar
from .numbers import NumberEncoding

_BLOCK_ROWS = 8000  # encoded together, so that all their columns find them in the cache
_ONE_HOT_LEVELS = 24  # each is one more dimension for the Gaussian, whose cost is cubic
_RARE_SHARE = 0.01  # a rarer level has too few rows for a slope of its own
_RARE_LEVEL_WIDTH = 6  # random points in so many dimensions seldom lie close
_OWN_SHARE = 0.7  # of an ordered level's indicator, so that the order sets most of the distance
_CALENDAR_ROWS, _CALENDAR_DIMS = 3000, 300  # show any cycle that is worth an input, and quickly


@dataclass(frozen=True, eq=False)
class LevelEncoding:
    """A category's commonest levels one-hot. Any others share a few columns of random signs.

    If the levels are ordered, the normal score of each one's rank comes first.
    """

    common: Indices
    """Level codes, commonest first."""
    rows: Floats
    """The block's row for each level code, and last a row of NaN for a hole."""

    @classmethod
    def fit(
        cls, seen: Floats, n_levels: int, weights: Floats | None = None, ordered: bool = False
    ) -> "LevelEncoding":
        """Learn from the observed codes of a column which levels are common."""
        counts = np.bincount(seen.astype(np.intp), weights, minlength=n_levels)
        order = np.argsort(-counts, kind="stable")[: max(1, np.count_nonzero(counts))]
        if len(order) <= 2:
            rows = np.full((n_levels + 1, 1), np.nan)
            rows[order, 0] = [0.0, np.sqrt(2)][: len(order)]
            return cls(order, rows)
        frequent = int(np.count_nonzero(counts >= _RARE_SHARE * counts.sum()))
        n_common = min(max(frequent, 1), _ONE_HOT_LEVELS)
        if len(order) <= n_common + _RARE_LEVEL_WIDTH:
            n_common = len(order)
        common, rare = order[:n_common], order[n_common:]
        rows = np.full((n_levels + 1, n_common + _RARE_LEVEL_WIDTH * bool(len(rare))), np.nan)
        rows[order] = 0
        rows[common, np.arange(n_common)] = 1
        if len(rare):
            # Rows of one level coincide and rows of two do not, at a width that does not grow.
            places = np.random.default_rng(0).normal(size=(len(rare), _RARE_LEVEL_WIDTH))
            rows[rare, n_common:] = places / np.linalg.norm(places, axis=1, keepdims=True)
        if ordered:
            scores = np.append(normal_scores(counts), np.nan) + 0 * rows[:, 0]
            rows = np.column_stack([scores, _OWN_SHARE * rows])
        return cls(common, rows)

    @property
    def width(self) -> int:
        return self.rows.shape[1]

    @property
    def typical(self) -> float:
        """The mode."""
        return float(self.common[0])

    @property
    def examples(self) -> Floats:
        """Every level that was observed, the common ones first."""
        rare = np.setdiff1d(np.flatnonzero(~np.isnan(self.rows[:, 0])), self.common)
        return np.concatenate([self.common, rare]).astype(np.float64)

    def encode(self, values: Floats) -> Floats:
        known = values < len(self.rows) - 1
        return self.rows[np.where(known, values, -1).astype(np.intp)]

    def settle(self, values: Floats) -> Floats:
        return values

    def decode(self, block: Floats, variances: Floats | float = 0.0) -> Floats:
        """The likeliest of the common levels, given the block's expected value."""
        places = self.rows[self.common]
        nearness = block @ places.T - (places**2).sum(axis=1) / 2
        return self.common[nearness.argmax(axis=1)].astype(np.float64)


def normal_scores(counts: Floats | Indices) -> Floats:
    """For ordered levels, where the middle of each one's share lies on a normal curve."""
    middles = (np.cumsum(counts) - counts / 2) / np.sum(counts)
    return np.asarray(ndtri(np.clip(middles, 1e-6, 1 - 1e-6)))


@dataclass(frozen=True, eq=False)
class Encoder:
    """The encodings of a table's columns, and where their blocks lie in the design."""

    encodings: tuple[NumberEncoding | LevelEncoding, ...]
    edges: Indices
    """Column j has the design's columns from edges[j] up to edges[j + 1]. If it had cells that
    are not applicable, the last of them flags those."""

    @classmethod
    def fit(cls, table: CodedTable) -> "Encoder":
        def fit_one(j: int) -> NumberEncoding | LevelEncoding:
            column, traits = table.values[:, j].copy(), table.traits.get(j, PLAIN)
            observed = ~np.isnan(column)
            weights = None if table.weights is None else table.weights[observed]
            if table.n_levels[j]:
                return LevelEncoding.fit(
                    column[observed], table.n_levels[j], weights, traits.ordered
                )
            return NumberEncoding.fit(column[observed], weights, traits)

        encodings = spread(fit_one, range(len(table.n_levels)), len(table.values))
        return _with_calendars(cls.of(encodings, table), table)

    @classmethod
    def of(
        cls, encodings: Sequence[NumberEncoding | LevelEncoding], table: CodedTable
    ) -> "Encoder":
        widths = np.array([encoding.width for encoding in encodings], dtype=np.intp)
        if table.not_applicable is not None:
            widths += table.not_applicable.any(axis=0)
        return cls(tuple(encodings), np.concatenate([[0], np.cumsum(widths)]))

    def block(self, column: int) -> slice:
        """The design columns that hold one column's value, without its flag."""
        start = int(self.edges[column])
        return slice(start, start + self.encodings[column].width)

    def dims(self, columns: Iterable[int]) -> Indices:
        """All the design columns of these columns."""
        spans = (range(self.edges[j], self.edges[j + 1]) for j in columns)
        return np.array([dim for span in spans for dim in span], dtype=np.intp)

    def numbers_among(self, dims: Indices) -> dict[int, NumberEncoding]:
        """The encodings of the numbers among these design columns, by their places there."""
        numbers = self._numbers
        return {place: numbers[dim] for place, dim in enumerate(dims.tolist()) if dim in numbers}

    @cached_property
    def _numbers(self) -> dict[int, NumberEncoding]:
        pairs = zip(self.edges.tolist(), self.encodings, strict=False)
        return {dim: encoding for dim, encoding in pairs if isinstance(encoding, NumberEncoding)}

    @property
    def owners(self) -> Indices:
        """For each design column, the column that it encodes."""
        return np.repeat(np.arange(len(self.encodings)), np.diff(self.edges))

    @cached_property
    def typical_row(self) -> Floats:
        """The design of a row of means and modes."""
        row = np.zeros(self.edges[-1])
        for j, encoding in enumerate(self.encodings):
            row[self.block(j)] = encoding.encode(np.array([encoding.typical]))[0]
        return row

    def encode(self, table: CodedTable) -> NDArray[np.float32]:
        """The design, with NaN across the block of each hole."""
        design = np.zeros((len(table.values), self.edges[-1]), dtype=np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + _BLOCK_ROWS)
            for j, encoding in enumerate(self.encodings):
                design[rows, self.block(j)] = encoding.encode(table.values[rows, j])
                if table.not_applicable is not None:
                    self.mark_not_applicable(design[rows], table.not_applicable[rows, j], j)

        spread(fill, range(0, len(design), _BLOCK_ROWS), table.values.size)
        return design

    def mark_not_applicable(
        self, design: NDArray[np.float32], rows: Mask | Indices, column: int
    ) -> None:
        """Put zeros and the flag in these rows. A column without a flag takes them for holes."""
        block = self.block(column)
        if block.stop < self.edges[column + 1]:
            design[rows, block] = 0
            design[rows, block.stop] = np.sqrt(2)


def _with_calendars(encoder: Encoder, table: CodedTable) -> Encoder:
    """Widen each date's block by the parts of its calendar that tell of the other columns."""
    dates = [j for j, traits in table.traits.items() if traits.day]
    if not dates:
        return encoder
    rows = np.random.default_rng(0).permutation(len(table.values))[:_CALENDAR_ROWS]
    cells = encoder.encode(CodedTable(table.values[rows], table.n_levels))[:, :_CALENDAR_DIMS]
    seen = ~np.isnan(cells)
    means = np.nansum(cells, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    cells = np.where(seen, cells - means, 0)
    # What all the other columns leave of each. A wide ridge keeps a one-hot block from vanishing.
    residuals = (
        cells @ np.linalg.inv(cells.T @ cells + 0.02 * len(rows) * np.eye(len(means))) * seen
    )
    encodings, owners = list(encoder.encodings), encoder.owners[: len(means)]
    for j in dates:
        encoding, values = encodings[j], table.values[rows, j]
        assert isinstance(encoding, NumberEncoding)
        if (dated := ~np.isnan(encoding.standardise(values))).any():
            others = residuals[np.ix_(dated, owners != j)]
            calendar = find_calendar(values[dated], table.traits[j], others)
            encodings[j] = replace(encoding, calendar=calendar)
    return Encoder.of(encodings, table)
