"""The fitted rows that a model keeps, as neighbours for new ones."""

from dataclasses import dataclass, replace

import numpy as np

from .._coded import Keys
from .._types import Floats, Indices, Mask
from .layout import Layout, starts
from .smoother import NEIGHBOURS

_MOST_CELLS = 2_000_000
"""A larger table is remembered by each unit's last rows, which keeps a saved model small."""
_CONTEXT_ROWS = 5000
"""Rows of other groups that a batch is given, for the table's level and its path in time."""


@dataclass(frozen=True, eq=False)
class Memory:
    """Rows in layout order."""

    values: Floats
    groups: Floats
    time: Floats | None
    distinct: bool
    """Whether no unit had two rows at one time, so that group and time name a row."""

    @classmethod
    def of(cls, values: Floats, keys: Keys) -> "Memory":
        layout = Layout.of(keys)
        values = values[layout.order]
        most = max(1, _MOST_CELLS // (values.shape[1] * layout.n_units))
        kept = (_from_end(layout.unit) <= most) | _extremes(values) | (values.size <= _MOST_CELLS)
        keys = keys.take(layout.order[kept])
        distinct = keys.time is not None and bool(starts(layout.occasion).all())
        return cls(values[kept], keys.groups, keys.time, distinct)

    def beside(self, values: Floats, keys: Keys) -> tuple[Floats, Keys]:
        """A batch, followed by the remembered rows that bear on it and that it does not repeat."""
        rows = np.flatnonzero(self._bearing_on(keys))
        old = replace(keys, groups=self.groups, time=self.time).take(rows)
        new = ~np.isin(self._names(self.values[rows], old), self._names(values, keys))
        joined = keys.followed_by(old.take(np.flatnonzero(new)))
        return np.vstack([values, self.values[rows[new]]]), joined

    def lacks(self, keys: Keys) -> tuple[Mask, Mask]:
        """For each row, whether its unit is new, and whether its time is outside those fitted."""
        new_unit = new_time = np.zeros(len(keys.groups), bool)
        if self.groups.shape[1]:
            new_unit = ~np.isin(_as_bytes(keys.groups), _as_bytes(self.groups))
        if self.time is not None and keys.time is not None:
            first, last = np.fmin.reduce(self.time), np.fmax.reduce(self.time)
            new_time = (keys.time < first) | (keys.time > last)
        return new_unit, new_time

    def _bearing_on(self, keys: Keys) -> Mask:
        """All of a few rows. Of many, those of the batch's groups and times, and some others."""
        wanted, unit = np.ones(len(self.values), bool), np.zeros(len(self.values), np.intp)
        if len(wanted) <= _CONTEXT_ROWS:
            return wanted
        if self.groups.shape[1]:
            unit = np.cumsum(starts(self.groups[:, 0]) | starts(self.groups[:, -1])) - 1
            wanted = unit % -(-len(wanted) // _CONTEXT_ROWS) == 0
            wanted |= np.isin(self.groups[:, 0], keys.groups[:, 0])
        if self.time is not None and keys.time is not None and wanted.sum() > _CONTEXT_ROWS:
            first, last = np.fmin.reduce(keys.time), np.fmax.reduce(keys.time)
            away = np.nan_to_num(np.maximum(first - self.time, self.time - last), nan=0.0)
            near = max(np.partition(away[wanted], _CONTEXT_ROWS)[_CONTEXT_ROWS], 0)
            wanted &= (away <= near) | (_from_end(unit) <= NEIGHBOURS)
        return wanted | _extremes(self.values)

    def _names(self, values: Floats, keys: Keys) -> np.ndarray:
        """What tells a row from the others, as bytes."""
        named = keys.groups if keys.time is None else np.column_stack([keys.groups, keys.time])
        enough = np.isfinite(named).all(axis=1, keepdims=True) & self.distinct
        return _as_bytes(np.column_stack([named, np.where(enough, 0, values)]))


def _as_bytes(cells: Floats) -> np.ndarray:
    cells = np.ascontiguousarray(np.nan_to_num(cells, nan=np.inf) + 0.0)
    return cells.view(f"S{cells.shape[1] * cells.itemsize}").ravel()


def _from_end(unit: Indices) -> Indices:
    """1 for a unit's last row, 2 for the one before it, and so on."""
    return np.cumsum(np.bincount(unit))[unit] - np.arange(len(unit))


def _extremes(values: Floats) -> Mask:
    """The rows with a column's least or greatest value, which keep its range known."""
    found = np.zeros(len(values), dtype=bool)
    for sign in (1, -1):
        found[np.nan_to_num(sign * values, nan=-np.inf).argmax(axis=0)] = True
    return found
