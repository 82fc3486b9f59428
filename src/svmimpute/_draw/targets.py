"""A column to be drawn: who gives values, who takes them, and what is known of both."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable, Plan
from .._inputs.encoding import Encoder, NumberEncoding
from .._inputs.screening import screen
from .._types import Floats, Indices

_MOST_INPUTS = 120
_DONORS_PER_INPUT = 4
_SCREENING_ROWS = 3000


@dataclass(frozen=True, eq=False)
class SeenValues:
    """The distinct values that a number was seen to take."""

    values: Floats
    midpoints: Floats
    """Between the signals of neighbouring values. A signal is half a normal score, so a common
    value, such as the zero of an amount, has a wide berth and is drawn as often as it occurs."""

    def nearest(self, signals: Floats) -> Floats:
        return self.values[np.searchsorted(self.midpoints, signals)]


@dataclass(frozen=True, eq=False)
class DrawTarget:
    """What stays the same about one incomplete column through every sweep of every chain."""

    column: int
    rows: Indices
    """The donors, whose value is observed, and after them the rows with a hole."""
    dims: Indices
    """The design columns that are its inputs."""
    values: Floats
    """The donors' values."""
    signals: Floats
    """Those values as they are regressed: one column for a number, several for a category."""
    weights: Floats
    """The donors' weights, with mean 1."""
    seen_values: SeenValues | None
    """None for a category, or a number with two values: a hole takes its donor's own value."""

    @property
    def n_donors(self) -> int:
        return len(self.values)

    @property
    def holes(self) -> Indices:
        return self.rows[self.n_donors :]

    def inputs(self, design: NDArray[np.float32]) -> Floats:
        return design[self.rows][:, self.dims].astype(np.float64)


def columns_in_play(table: CodedTable, plan: Plan) -> list[int]:
    """The targets, their inputs, and the inputs of those inputs that have holes themselves."""
    incomplete = set(np.flatnonzero(table.holes.any(axis=0)))
    reached, pending = set(plan.targets), list(plan.targets)
    while pending:
        new = set(plan.inputs[pending.pop()]) - reached
        reached |= new
        pending += new & incomplete
    return sorted(reached)


def make_target(
    table: CodedTable,
    encoder: Encoder,
    design: NDArray[np.float32],
    column: int,
    inputs: tuple[int, ...],
) -> DrawTarget:
    """Describe one column, given the design with NaN for its holes."""
    values, encoding = table.values[:, column], encoder.encodings[column]
    empty = np.isnan(values)
    holes = empty if table.not_applicable is None else empty & ~table.not_applicable[:, column]
    weights = table.row_weights
    # A wild value is NaN in the design. It is never handed on, and nor is one without weight.
    observed = ~empty & ~np.isnan(design[:, encoder.block(column).start])
    donors = np.flatnonzero(observed & (weights > 0))
    if not len(donors):
        donors, weights = np.flatnonzero(~empty), np.ones(len(values))
    seen, seen_values = values[donors], None
    distinct, first = np.unique(seen, return_index=True)
    if len(distinct) <= 2:
        signals = (seen[:, None] == distinct).astype(np.float64)
    else:
        signals = np.nan_to_num(encoding.encode(seen))
        if isinstance(encoding, NumberEncoding):
            seen_values = SeenValues(distinct, (signals[first[1:], 0] + signals[first[:-1], 0]) / 2)
    return DrawTarget(
        column=column,
        rows=np.concatenate([donors, np.flatnonzero(holes)]),
        dims=_input_dims(encoder, design, inputs, donors, signals),
        values=seen,
        signals=signals,
        weights=weights[donors] / weights[donors].mean(),
        seen_values=seen_values,
    )


def _input_dims(
    encoder: Encoder,
    design: NDArray[np.float32],
    inputs: tuple[int, ...],
    donors: Indices,
    signals: Floats,
) -> Indices:
    """All the inputs, or the most telling ones where the donors are too few for all."""
    dims = encoder.dims(inputs)
    room = min(_MOST_INPUTS, len(donors) // _DONORS_PER_INPUT)
    if len(dims) <= room:
        return dims
    if not room:
        return dims[:0]
    thinned = slice(None, None, -(-len(donors) // _SCREENING_ROWS))
    cells = design[donors[thinned]][:, dims].astype(np.float64)
    return screen(cells, dims, signals[thinned], room)
