"""A few units' values with their fills, for a table with groups or time."""

import numpy as np

from .._coded import CodedTable, Keys
from .._panels.layout import Layout, starts
from .._table import Coding
from .._types import Floats, Indices, Mask
from .distributions import show_value
from .facts import Excerpt

_MOST_ROWS = 100  # of one unit; more would blur into each other in a small chart
_RANKS = (1.0, 0.75, 0.4)  # by their holes: the hardest stretch, and two ordinary ones
_MOST_DRAWS = 3
_MOST_LEVELS = 4  # named on an axis


class Stretches:
    """A table's rows by unit and time, with long units cut into pieces."""

    def __init__(self, codings: tuple[Coding, ...], table: CodedTable, keys: Keys) -> None:
        self._codings, self._table, self._keys = codings, table, keys
        layout = Layout.of(keys)
        self._along_time = layout.step > 0
        kept = layout.timed | (not self._along_time)
        self._rows, self._time, unit = layout.order[kept], layout.time[kept], layout.unit[kept]
        ranks = np.arange(len(unit)) - np.searchsorted(unit, unit)
        self._stretch = np.cumsum(starts(unit) | (ranks % _MOST_ROWS == 0)) - 1

    def excerpts(self, j: int, holes: Mask, fills: Floats) -> tuple[Excerpt, ...]:
        """`fills` has the values put in the column's holes: one row of them for each draw."""
        if j in self._keys.columns or not (self._along_time or self._keys.groups.size):
            return ()
        coding, fills = self._codings[j], np.atleast_2d(fills)[:_MOST_DRAWS]
        values = np.tile(self._table.values[:, j], (len(fills), 1))
        values[:, holes] = coding.snap(fills)
        filled = (holes & ~np.isnan(values).any(axis=0))[self._rows]
        n_filled = np.bincount(self._stretch, filled)
        n_seen = np.bincount(self._stretch, ~np.isnan(self._table.values[self._rows, j]))
        # Fills can be judged only beside observed values.
        worthy = np.flatnonzero((n_filled > 0) & (n_seen > 0))
        worthy = worthy if len(worthy) else np.flatnonzero(n_filled)
        ranked = worthy[np.argsort(n_filled[worthy], kind="stable")]
        picks = {int(ranked[round(rank * (len(ranked) - 1))]) for rank in _RANKS if len(ranked)}
        found = []
        for stretch in sorted(picks):
            places = np.arange(*np.searchsorted(self._stretch, [stretch, stretch + 1]))
            places = places[~np.isnan(values[:, self._rows[places]]).any(axis=0)]
            heights, ticks, labels = _heights(coding, values[:, self._rows[places]])
            along, ends = self._axis(places)
            title = self._unit_name(int(self._rows[places[0]]))
            found.append(Excerpt(title, along, heights, filled[places], ends, ticks, labels))
        return tuple(found)

    def _axis(self, places: Indices) -> tuple[Floats, tuple[str, ...]]:
        if not self._along_time:
            return _spanned(places.astype(np.float64)), ()
        j, time = self._keys.columns[-1], self._time[places]
        coded = self._table.values[self._rows[places], j]
        steps = np.diff(np.unique(coded[~np.isnan(coded)]))
        step = float(np.median(steps)) if len(steps) else 1.0
        return _spanned(time), tuple(self._label(j, end, step) for end in coded[[0, -1]])

    def _unit_name(self, row: int) -> str:
        columns = self._keys.columns[: self._keys.groups.shape[1]]
        labels = {j: self._label(j, self._table.values[row, j], 1.0) or "?" for j in columns}
        return ", ".join(f"{self._codings[j].name}: {label}" for j, label in labels.items())

    def _label(self, j: int, coded: float, step: float) -> str:
        """A key without the separator of thousands, as it may be a year. Empty if it is unknown."""
        coding = self._codings[j]
        if np.isnan(coded):
            return ""
        if coding.levels:
            return str(coding.levels[int(coded)])
        text = show_value(coding, coded, step)
        return text if coding.unit else text.replace(",", "")


def _heights(coding: Coding, values: Floats) -> tuple[Floats, tuple[float, ...], tuple[str, ...]]:
    """The values from 0 to 1, and the ticks and labels of that axis."""
    distinct, ranks = np.unique(values, return_inverse=True)
    if coding.levels:
        shown = list(range(len(distinct))) if len(distinct) <= _MOST_LEVELS else [0, -1]
        spots = _spanned(np.arange(len(distinct), dtype=np.float64))
        labels = [str(coding.levels[int(code)]) for code in distinct[shown]]
    else:
        shown, spots = [0, -1][: len(distinct)], _spanned(distinct)
        width = distinct[-1] / 50 - distinct[0] / 50 or abs(distinct[0]) / 50 or 1.0
        labels = [show_value(coding, end, width) for end in distinct[shown]]
    return spots[ranks].reshape(values.shape), tuple(spots[shown].tolist()), tuple(labels)


def _spanned(rising: Floats) -> Floats:
    halves = rising / 2 - rising[0] / 2  # halved, so that no difference overflows
    return halves / halves[-1] if halves[-1] else np.full(len(rising), 0.5)
