"""A column to be drawn: who gives values, who takes them, and what is known of both."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable, Plan
from .._coded.conditions import follow_ups
from .._inputs.encoding import NumberEncoding
from .._inputs.screening import screen
from .._models.linear import Linear
from .._models.straight import Encodings
from .._models.training import Training
from .._types import Floats, Indices

_MOST_INPUTS = 120  # every step of every chain fits a regression on them
_HARMLESS_SHARE = 0.15  # of the noise; fitting less than this narrows an interval by under 3%
_SCREENING_ROWS = 3000  # shows any correlation that is worth an input


@dataclass(frozen=True, eq=False)
class SeenValues:
    """The distinct values that a number was seen to take."""

    values: Floats
    midpoints: Floats
    """Between the signals of neighbouring values. A signal is half a normal score, so a common
    value has a wide berth and is drawn as often as it occurs."""

    @classmethod
    def of(cls, values: Floats, signals: Floats) -> "SeenValues":
        rising, first = np.unique(signals, return_index=True)
        return cls(values[first], (rising[1:] + rising[:-1]) / 2)

    def nearest(self, signals: Floats) -> Floats:
        return self.values[np.searchsorted(self.midpoints, signals)]


@dataclass(frozen=True, eq=False)
class DrawTarget:
    """What stays the same about one incomplete column through every sweep of every chain."""

    column: int
    rows: Indices
    """The donors, shuffled, whose value is observed; and after them the rows with a hole."""
    dims: Indices
    """The design columns that are its inputs."""
    shown: Indices
    shown_values: NDArray[np.float32]
    """For a filter question, the places of its follow-ups among `dims`, and what the table shows
    there. So it is drawn whatever has been drawn for them, and they are drawn after it."""
    values: Floats
    """The donors' values."""
    signals: Floats
    """Those values as they are regressed: one column for a number, several for a category."""
    weights: Floats
    """The donors' weights, with mean 1."""
    seen_values: SeenValues | None
    """None for a category, or a number with two values: a hole takes its donor's own value."""
    straight: Encodings = field(default_factory=dict)
    """The inputs that are read unbent, by their places among `dims`."""

    @property
    def n_donors(self) -> int:
        return len(self.values)

    @property
    def holes(self) -> Indices:
        return self.rows[self.n_donors :]

    def among(self, donors: Indices, holes: Indices) -> "DrawTarget":
        """The same with only some donors and holes, given by their places in `rows`."""
        kept, weights = np.concatenate([donors, holes]), self.weights[donors]
        return replace(
            self,
            rows=self.rows[kept],
            shown_values=self.shown_values[kept],
            values=self.values[donors],
            signals=self.signals[donors],
            weights=weights / weights.mean(),
        )


def visit_order(table: CodedTable, plan: Plan, first: Sequence[int] = ()) -> tuple[int, ...]:
    """The targets, and the incomplete columns that they rest on; filters before their follow-ups.

    A column that is only an input is drawn too, and not kept.
    """
    incomplete = set(np.flatnonzero(table.holes.any(axis=0)).tolist())
    reached, pending = set(plan.targets), list(plan.targets)
    while pending:
        new = (set(plan.inputs[pending.pop()]) & incomplete) - reached
        reached |= new
        pending += new
    drawn = reached & incomplete
    order = [*(j for j in first if j in drawn), *sorted(drawn.difference(first))]
    return tuple(sorted(order, key=lambda j: -len(follow_ups(table.conditions, j))))


def make_target(training: Training, column: int) -> DrawTarget:
    table, encoder = training.table, training.encoder
    values, encoding = table.values[:, column], encoder.encodings[column]
    # A wild value is never handed on, and nor is one without weight, unless there is no other.
    donors, examples = training.examples(column)
    weights = examples.weights
    if not len(donors):
        donors = np.flatnonzero(~np.isnan(values))
        weights = np.ones(len(donors))
    seen, seen_values = values[donors], None
    distinct = np.unique(seen)
    if len(distinct) <= 2:
        signals = (seen[:, None] == distinct).astype(np.float64)
    else:
        signals = np.nan_to_num(encoding.encode(seen))
        if isinstance(encoding, NumberEncoding):
            signals = signals[:, :1]
            if encoding.logs is not None and encoding.limits[0] <= 0:  # logs give zero no berth
                ranks = np.interp(encoding.standardise(seen), encoding.knots, encoding.scores)
                signals = (signals + np.nan_to_num(ranks)[:, None]) / 2
            seen_values = SeenValues.of(seen, signals[:, 0])
    rows = np.concatenate([donors, np.flatnonzero(table.holes[:, column])])
    matrix = training.for_column(column).design.matrix
    dims = encoder.dims(training.plan.inputs[column])
    if len(dims) > _MOST_INPUTS and column not in training.plan.named:
        cells = matrix[np.ix_(donors[:_SCREENING_ROWS], dims)].astype(np.float64)
        dims = _screened(cells, dims, signals[:_SCREENING_ROWS])
    shown = np.flatnonzero(np.isin(dims, encoder.dims(follow_ups(table.conditions, column))))
    shown_values = np.nan_to_num(matrix[:, dims[shown]][rows])
    return DrawTarget(column, rows, dims, shown, shown_values, seen, signals, weights, seen_values)


def _screened(cells: Floats, dims: Indices, signals: Floats) -> Indices:
    """The most telling inputs, but only as many as tell more than chance would.

    The best k of p inputs fit about 2k·log(p ÷ k) rows' worth of pure noise. A fit on them takes
    that for knowledge, and its draws would be too sure. So it is charged to each size of the set.
    """
    n, room = len(cells), _MOST_INPUTS
    costs = {k: 2 * k * np.log(len(dims) / k) for k in room >> np.arange(room.bit_length())}
    if costs[room] < _HARMLESS_SHARE * n:
        return screen(cells, dims, signals, room)
    best, least = dims[:0], n * np.log(signals.var(axis=0).sum() + 1e-12)
    for k in (k for k in costs if k + costs[k] < 2 * n and k < n / 2):
        chosen = screen(cells, dims, signals, k)
        x = cells[:, np.isin(dims, chosen)]
        x = np.nan_to_num(x - np.nansum(x, axis=0) / n)
        left = (signals - Linear.fit(x, signals, np.ones(n))(x)).var(axis=0).sum()
        # 2k for the slopes, and 2k more for the choice; a logarithm grows as the rows run out.
        if (score := n * np.log(left + 1e-12) + (4 * k + costs[k]) * n / (n - k)) < least:
            best, least = chosen, score
    return best
