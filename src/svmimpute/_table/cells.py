"""One column, read out of whichever library held it."""

import datetime as dt
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._types import Indices, Mask
from . import objects

Kind = Literal["number", "integer", "boolean", "datetime", "duration", "text", "category", "other"]

LABELLED = ("text", "category")
NUMERIC = ("number", "integer")
TEMPORAL = ("datetime", "duration")
_KINDS: dict[str, Kind] = {
    "f": "number",
    "i": "integer",
    "u": "integer",
    "b": "boolean",
    "M": "datetime",
    "m": "duration",
}


@dataclass(frozen=True, eq=False)
class Cells:
    """A column's values and which of them are empty.

    Text, category and Python-object columns hold indexes into `labels`. Times with a zone are in
    UTC. The kind "other" has no values: it is a column of lists, say, or one with no type at all.
    """

    kind: Kind
    values: np.ndarray
    empty: Mask
    labels: tuple[Any, ...] = ()
    ordered: bool = False
    not_applicable: Mask | bool = False
    """The cells that the table itself marks as such."""
    clock: bool = False
    """Whether its durations are times of day."""

    @classmethod
    def of_array(cls, array: np.ndarray) -> "Cells":
        """Read a one-dimensional NumPy array, masked or not."""
        values, empty = np.asarray(array), np.ma.getmaskarray(array)
        if values.dtype.kind in "OUST":
            return cls.of_objects(values.tolist()).without(empty)
        kind = _KINDS.get(values.dtype.kind, "other")
        if kind in TEMPORAL and np.datetime_data(values.dtype)[0] in ("Y", "M", "generic"):
            values = values.astype(f"{values.dtype.kind}8[D]")
        if kind == "number" or kind in TEMPORAL:
            empty = empty | np.isnan(values)
        return cls(kind, values, empty)

    @classmethod
    def of_objects(cls, items: Sequence[Any], kind: Kind = "text") -> "Cells":
        """Read Python objects, keeping each distinct one once."""
        try:
            labels = tuple(dict.fromkeys(items))
        except TypeError:
            empty = np.fromiter(map(objects.is_empty, items), bool, len(items))
            if any(item.__hash__ is None for item in compress(items, empty)):  # as Stata's are
                return cls.of_objects([*compress(items, ~empty)], kind).spread(~empty)
            return cls("other", np.zeros(len(items)), empty)
        index = dict(zip(labels, range(len(labels)), strict=True))
        codes = np.fromiter(map(index.__getitem__, items), np.intp, len(items))
        blank = np.fromiter(map(objects.is_empty, labels), bool, len(labels))
        return cls(kind, codes, blank[codes], labels)

    def without(self, rows: Mask) -> "Cells":
        """The same column with `rows` empty too."""
        return replace(self, empty=self.empty | rows)

    def spread(self, present: Mask) -> "Cells":
        """A longer column, with these cells at `present` and empty ones elsewhere."""
        values = np.zeros(len(present), self.values.dtype)
        values[present] = self.values
        empty = ~present
        empty[present] = self.empty
        return replace(self, values=values, empty=empty)

    def distinct(self) -> tuple[list[Any], Indices]:
        """The observed values, each once, and for each observed cell its place among them."""
        observed = self.values[~self.empty]
        if self.kind not in LABELLED:
            values, places = np.unique(observed, return_inverse=True)
            return values.tolist(), places
        used = np.bincount(observed, minlength=len(self.labels)) > 0
        return [self.labels[i] for i in np.flatnonzero(used)], (np.cumsum(used) - 1)[observed]

    def typed(self) -> "Cells":
        """Labels that are all numbers, all dates or the like as a column of that type."""
        if self.kind not in LABELLED:
            return self
        labels, places = self.distinct()
        array = objects.to_array(labels)
        if array is None:
            return self
        cells = Cells.of_array(array[places]).spread(~self.empty)
        return replace(cells, clock=True) if isinstance(labels[0], dt.time) else cells

    def holding(self, codes: Iterable[Any]) -> Mask:
        """The cells that hold one of `codes`, which may be given as text."""
        found = np.zeros(len(self.values), bool)
        codes = list(codes)
        if self.kind not in LABELLED:
            for value in (self.convert(code) for code in codes):
                with suppress(OverflowError):  # no cell holds a time that its type cannot
                    found |= value is not None and self.values == value
        elif codes and self.labels:
            wanted = {*codes, *map(str, codes)}
            hits = [
                not objects.is_empty(label) and (label in wanted or str(label) in wanted)
                for label in self.labels
            ]
            found = np.array(hits)[np.where(self.empty, 0, self.values)]
        return found & ~self.empty

    def convert(self, value: Any) -> Any:
        """`value` as something to compare these cells with, or None if it is of another type."""
        try:
            if self.kind in NUMERIC:
                return self._convert_number(value)
            if self.kind == "boolean":
                return {"true": True, "false": False}.get(str(value).lower())
            if self.kind in TEMPORAL:
                return self._convert_time(value)
        except (ValueError, ArithmeticError):
            return None
        return value

    def _convert_number(self, value: Any) -> Any:
        if isinstance(value, str):
            value = int(value) if value.strip().lstrip("+-").isdigit() else float(value)
        if isinstance(value, bool) or not isinstance(value, Real | Decimal):
            return None
        if self.kind == "integer":
            return value if isinstance(value, int) and -(2**63) <= value < 2**64 else float(value)
        with np.errstate(over="ignore"):
            return self.values.dtype.type(value)  # so that -99.9 finds itself in float32

    def _convert_time(self, value: Any) -> Any:
        if isinstance(value, str):
            parse = dt.datetime.fromisoformat if self.kind == "datetime" else objects.parse_duration
            value = parse(value)
        value = objects.to_scalar(value)
        wanted = np.datetime64 if self.kind == "datetime" else np.timedelta64
        return value if isinstance(value, wanted) else None


def holding(cells: Cells, codes: Sequence[object]) -> Mask:
    """The cells that hold one of `codes`, as they are stored or as the values they stand for."""
    found = cells.holding(codes)
    if codes and cells.labels:
        found |= cells.without(found).typed().holding(codes)
    return found


@dataclass(frozen=True, eq=False)
class Fill:
    """Values to write into some rows of one column."""

    rows: Indices
    values: np.ndarray
    """Of the column's own type; objects for labels."""
    fresh: bool = False
    """The column is all empty and its type cannot hold the values, so it takes theirs."""
    order: tuple[Any, ...] = ()
    """The levels seen in fitting, in order: where a category that the column lacks belongs."""

    def categories(self, present: Iterable[Any]) -> list[Any]:
        """The categories `present`, with those that the values need put in their places."""
        merged = list(present)
        known = set(merged)
        rank = {level: place for place, level in enumerate(self.order)}
        for level in dict.fromkeys(self.values.tolist()):
            if level not in known:
                own = rank.get(level, len(rank))
                later = (i for i, other in enumerate(merged) if rank.get(other, -1) > own)
                merged.insert(next(later, len(merged)), level)
        return merged
