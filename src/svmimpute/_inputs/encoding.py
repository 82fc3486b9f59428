"""Each column as a block of numbers on a common scale. The blocks side by side are the design."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from .._coded import CodedTable
from .._types import Floats, Indices, Mask

_KNOTS = 128  # ranks are interpolated between so many values, which a saved model holds
_ONE_HOT_LEVELS = 24  # each is one more dimension for the Gaussian, whose cost is cubic
_RARE_SHARE = 0.01  # a rarer level has too few rows for a slope of its own
_RARE_LEVEL_WIDTH = 6  # random points in so many dimensions seldom lie close
_WILD_RANGES = 3.0  # a heavy tail leaves smaller gaps than this, and a slip of the pen larger


@dataclass(frozen=True, eq=False)
class NumberEncoding:
    """An even blend of a number's standardised value and the normal score of its rank."""

    unit: float
    """Values are divided by this first, so that no sum or square leaves the range of a float."""
    mean: float
    spread: float
    fences: tuple[float, float]
    """A value outside these is wild: it is not learnt from, and as an input it is a hole."""
    limits: tuple[float, float]
    """The least and the greatest value that is not wild, in the column's own units."""
    knots: Floats
    """Standardised values, rising."""
    scores: Floats
    """The normal score at each knot."""

    @classmethod
    def fit(cls, seen: Floats, weights: Floats | None = None) -> "NumberEncoding":
        """Learn the scale from the observed values of a column."""
        if not len(seen):
            seen, weights = np.zeros(1), None
        low, high = limits = _tame_range(np.sort(seen))
        # A power of two divides exactly, so a constant column is filled with its very value.
        unit = float(np.ldexp(0.5, np.frexp(max(abs(low), abs(high)))[1]))
        reach = _WILD_RANGES * (high / unit - low / unit)
        fences = (float(low / unit - reach), float(high / unit + reach))
        scaled = _tame(seen, unit, fences)
        tame = ~np.isnan(scaled)
        scaled, weights = scaled[tame], None if weights is None else weights[tame]
        if weights is not None and not weights.any():
            weights = None
        mean = float(scaled[0] + np.average(scaled - scaled[0], weights=weights))
        spread = float(np.sqrt(np.average((scaled - mean) ** 2, weights=weights)))
        ordered = (np.sort(scaled) - mean) / (spread or 1.0)
        knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).round().astype(int)])
        ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, side="right")
        scores = ndtri(ranks / (2 * len(ordered)))
        return cls(unit, mean, spread, fences, limits, knots, scores)

    @property
    def width(self) -> int:
        return 1

    @property
    def typical(self) -> float:
        """The mean."""
        return float(self.restore(np.zeros(1))[0])

    @property
    def examples(self) -> Floats:
        """Values from all over the observed range."""
        return self.restore(self.knots)

    def standardise(self, values: Floats) -> Floats:
        """Values in standard deviations from the mean, with NaN for the wild ones."""
        return (_tame(values, self.unit, self.fences) - self.mean) / (self.spread or 1.0)

    def clip(self, standardised: Floats) -> Floats:
        """Bring standardised values within the range that was observed."""
        return np.clip(standardised, self.knots[0], self.knots[-1])

    def restore(self, standardised: Floats) -> Floats:
        """Undo `standardise`, staying within the range that was observed."""
        with np.errstate(over="ignore", under="ignore"):
            return np.clip((standardised * self.spread + self.mean) * self.unit, *self.limits)

    def encode(self, values: Floats) -> Floats:
        standardised = self.standardise(values)
        return ((standardised + np.interp(standardised, self.knots, self.scores)) / 2)[:, None]

    def decode(self, block: Floats) -> Floats:
        return self.restore(np.interp(block[:, 0], (self.knots + self.scores) / 2, self.knots))


@dataclass(frozen=True, eq=False)
class LevelEncoding:
    """A category's commonest levels one-hot. Any others share a few columns of random signs."""

    common: Indices
    """Level codes, commonest first."""
    rows: Floats
    """The block's row for each level code, and last a row of NaN for a hole."""

    @classmethod
    def fit(cls, seen: Floats, n_levels: int, weights: Floats | None = None) -> "LevelEncoding":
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

    def decode(self, block: Floats) -> Floats:
        """The likeliest of the common levels, given the block's expected value."""
        places = self.rows[self.common]
        nearness = block @ places.T - (places**2).sum(axis=1) / 2
        return self.common[nearness.argmax(axis=1)].astype(np.float64)


@dataclass(frozen=True, eq=False)
class Encoder:
    """The encodings of a table's columns, and where their blocks lie in the design."""

    encodings: tuple[NumberEncoding | LevelEncoding, ...]
    edges: Indices
    """Column j has the design's columns from edges[j] up to edges[j + 1]. If it had cells that
    are not applicable, the last of them flags those."""

    @classmethod
    def fit(cls, table: CodedTable) -> "Encoder":
        encodings: list[NumberEncoding | LevelEncoding] = []
        for column, n_levels in zip(table.values.T, table.n_levels, strict=True):
            observed = ~np.isnan(column)
            seen = column[observed]
            weights = None if table.weights is None else table.weights[observed]
            encodings.append(
                LevelEncoding.fit(seen, n_levels, weights)
                if n_levels
                else NumberEncoding.fit(seen, weights)
            )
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
        for j, encoding in enumerate(self.encodings):
            design[:, self.block(j)] = encoding.encode(table.values[:, j])
            if table.not_applicable is not None:
                self.mark_not_applicable(design, table.not_applicable[:, j], j)
        return design

    def mark_not_applicable(
        self, design: NDArray[np.float32], rows: Mask | Indices, column: int
    ) -> None:
        """Put zeros and the flag in these rows. A column without a flag takes them for holes."""
        block = self.block(column)
        if block.stop < self.edges[column + 1]:
            design[rows, block] = 0
            design[rows, block.stop] = np.sqrt(2)


def _tame_range(ordered: Floats) -> tuple[float, float]:
    """Start from the bulk, and take in each tail for as long as no wide gap cuts it off."""
    trimmed = max(1, len(ordered) // 500) if len(ordered) >= 5 else 0
    if ordered[trimmed] == ordered[-1 - trimmed]:  # nearly constant, as a rare flag is
        trimmed = min(trimmed, 1)
    low, high = float(ordered[trimmed]), float(ordered[-1 - trimmed])
    while True:
        reach = _WILD_RANGES * (high - low)
        first, last = (
            np.searchsorted(ordered, low - reach),
            np.searchsorted(ordered, high + reach, "right"),
        )
        if (ordered[first], ordered[last - 1]) == (low, high):
            return low, high
        low, high = float(ordered[first]), float(ordered[last - 1])


def _tame(values: Floats, unit: float, fences: tuple[float, float]) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        scaled = values / unit
    return np.where((scaled >= fences[0]) & (scaled <= fences[1]), scaled, np.nan)
