"""How one column's values become float64, and how guesses become its values."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._coded.traits import Traits
from .._types import Floats, Indices
from . import objects
from .cells import LABELLED, NUMERIC, TEMPORAL, Cells, Kind, holding

_STEPS = {  # in nanoseconds
    "days": 86_400 * 10**9,
    "hours": 3_600 * 10**9,
    "minutes": 60 * 10**9,
    "seconds": 10**9,
    "milliseconds": 10**6,
    "microseconds": 10**3,
    "nanoseconds": 1,
}
_EXACT_IN_FLOAT = 2**53


@dataclass(frozen=True)
class Coding:
    """A category is coded as the place of its level, and anything else as a quantity.

    Integers and times count whole steps from `origin`, which is an observed value wherever
    float64 could not hold them exactly. A time's step is the longest that its observed values
    allow, so that dates are filled with dates and not with some hour of the day.
    """

    name: Hashable
    kind: Kind
    levels: tuple[Any, ...] = ()
    origin: int = 0
    """For times, in nanoseconds."""
    unit: str = ""
    """The name of a time's step."""
    low: float = -math.inf
    high: float = math.inf
    ordered: bool = False
    """Whether the levels were declared to have an order, which is then theirs here."""
    clock: bool = False
    """Whether its durations are times of day."""

    @classmethod
    def learn(cls, name: Hashable, cells: Cells, categorical: bool) -> "Coding":
        """The coding of a column that has observed values."""
        if categorical or cells.kind in (*LABELLED, "boolean"):
            levels = [_plain(level) for level in cells.distinct()[0]]
            # Sorted, so that the fills do not depend on the library or on which row comes first.
            levels = levels if cells.ordered else _sorted(levels)
            return cls(name, cells.kind, tuple(levels), ordered=bool(cells.ordered))
        if cells.kind == "number":
            return cls(name, "number")
        ticks, tick = _ticks(cells.values[~cells.empty])
        middle = np.partition(ticks, len(ticks) // 2)[len(ticks) // 2]
        if cells.kind == "integer":
            return cls(name, "integer", origin=int(middle) * (abs(int(middle)) > 2**40))
        unit = next(
            unit
            for unit, step in _STEPS.items()
            if step <= tick or (ticks % (step // tick) == middle % (step // tick)).all()
        )
        return cls(name, cells.kind, origin=int(middle) * tick, unit=unit, clock=cells.clock)

    @property
    def step(self) -> int:
        return _STEPS.get(self.unit, 1)

    @property
    def is_plain_number(self) -> bool:
        """Whether a value is its own code."""
        return self.kind in NUMERIC and not self.levels and not self.origin

    @property
    def traits(self) -> Traits:
        if self.kind != "datetime" and not self.clock:
            return Traits(self.ordered)
        day = _STEPS["days"]
        return Traits(False, day / self.step, self.origin / day, self.clock)

    @property
    def metric(self) -> str:
        """What an error in this column measures."""
        return "share wrong" if self.levels else "RMSE" + f", {self.unit}" * bool(self.unit)

    def accepts(self, cells: Cells) -> bool:
        """Whether a column of this type can hold this coding's values."""
        if self.levels and cells.kind in NUMERIC:
            return all(map(objects.is_number, self.levels))
        if self.levels:
            return cells.kind in LABELLED or cells.kind == self.kind
        return cells.kind == self.kind or (cells.kind in NUMERIC and self.kind in NUMERIC)

    def encode(self, cells: Cells) -> Floats:
        """The coded column: NaN where a cell is empty or holds a level not seen in fitting."""
        coded = np.full(len(cells.empty), np.nan)
        if cells.empty.all():
            return coded
        if not self.levels:
            coded[~cells.empty] = self.measure(cells.values[~cells.empty])
            return coded
        labels, places = cells.distinct()
        # A saved model holds levels such as intervals as their text.
        index: dict[Any, float] = {str(level): code for code, level in enumerate(self.levels)}
        index |= {level: code for code, level in enumerate(self.levels)}
        codes = [index.get(label, index.get(str(label), np.nan)) for label in labels]
        coded[~cells.empty] = np.array(codes, np.float64)[places]
        return coded

    def with_levels_of(self, cells: Cells) -> "Coding":
        """The same coding, with any levels that it lacks after its own."""
        known = ~np.isnan(self.encode(cells)) | cells.empty
        if known.all():
            return self
        new = _sorted([_plain(level) for level in cells.without(known).distinct()[0]])
        return replace(self, levels=(*self.levels, *new))

    def codes_of(self, values: Sequence[Any]) -> tuple[float, ...]:
        """Those of the values, which may be given as text, that the column can take; coded."""
        if self.levels:
            own = holding(Cells.of_objects(self.levels), values)
            return tuple(np.flatnonzero(own).astype(np.float64).tolist())
        example = Cells.of_array(np.zeros(1, self._own_dtype()))
        known = (example.convert(value) for value in values)
        return tuple(float(self.measure(np.array([v]))[0]) for v in known if v is not None)

    def measure(self, values: np.ndarray) -> Floats:
        """Quantities in coded units."""
        if values.dtype.kind == "f" or (values.dtype.kind in "iu" and not self.origin):
            return values.astype(np.float64) - float(self.origin)
        ticks, tick = _ticks(values)
        limits = np.iinfo(ticks.dtype)
        origin = min(max(self.origin // tick, limits.min), limits.max)
        # Unsigned differences wrap round exactly, where signed ones could overflow.
        wrapped, start = ticks.view(np.uint64), np.uint64(origin % 2**64)
        above = ticks >= ticks.dtype.type(origin)
        distance = np.where(above, wrapped - start, start - wrapped).astype(np.float64)
        offsets = np.where(above, distance, -distance) * tick + float(origin * tick - self.origin)
        return offsets / self.step

    def bounded(self, low: Any, high: Any) -> "Coding":
        """The same coding, with fills kept between two of the column's values or None."""
        ends = [
            default if end is None else float(self.measure(np.array([end]))[0])
            for end, default in ((low, -math.inf), (high, math.inf))
        ]
        return replace(self, low=ends[0], high=ends[1])

    def snap(self, coded: Floats, whole: bool = False) -> Floats:
        """Guesses moved inside the bounds and, unless they are real numbers, to whole steps."""
        if self.levels:
            return np.clip(np.rint(coded), 0, len(self.levels) - 1)
        if self.kind == "number" and not whole:
            return np.clip(coded, self.low, self.high)
        return np.clip(np.rint(coded), np.ceil(self.low), np.floor(self.high))

    def decode(self, coded: Floats, into: Cells | None) -> np.ndarray:
        """Guesses as values for the column `into`, or in this coding's own type for None."""
        dtype = self._own_dtype() if into is None else into.values.dtype
        coded = self.snap(coded, whole=dtype.kind in "iu")
        if self.levels:
            if into is None or into.kind not in LABELLED:
                return self._levels_as(dtype, coded.astype(np.intp))
            own = {str(label): label for label in into.labels if not objects.is_empty(label)}
            known = set(own.values())
            levels = [v if v in known else own.get(str(v), v) for v in self.levels]
            return objects.boxed(levels)[coded.astype(np.intp)]
        if dtype.kind == "f":
            largest = float(np.finfo(dtype).max)
            return np.clip(coded + float(self.origin), -largest, largest).astype(dtype)
        limits = np.iinfo(dtype if dtype.kind in "iu" else np.int64)
        lowest = limits.min + (dtype.kind in "Mm")  # the very lowest is NaT
        if dtype.kind in "iu" and not self.origin and (np.abs(coded) < _EXACT_IN_FLOAT).all():
            return np.clip(coded, lowest, limits.max).astype(dtype)
        tick = _tick(dtype)
        exact = [(self.origin + int(steps) * self.step) // tick for steps in coded.tolist()]
        return np.clip(objects.boxed(exact), lowest, limits.max).astype(limits.dtype).view(dtype)

    def spelt(self, coded: Sequence[float]) -> tuple[str, ...]:
        """Coded quantities as the user would write them."""
        if not coded:
            return ()
        if self.kind == "datetime":  # in seconds, since 9999-12-31 is beyond finer types
            seconds = [(self.origin + round(steps) * self.step) // 10**9 for steps in coded]
            return tuple(np.datetime_as_string(np.array(seconds, "M8[s]"), "auto").tolist())
        values = self.decode(np.array(coded), None).tolist()
        return tuple(f"{v:.15g}" if isinstance(v, float) else str(v) for v in values)

    def _levels_as(self, dtype: np.dtype, codes: Indices) -> np.ndarray:
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            for level in (self.levels[code] for code in np.unique(codes)):
                if level % 1 or not limits.min <= level <= limits.max:
                    raise ValueError(
                        f"Column {self.name!r} is now of the type {dtype}, which cannot hold its "
                        f"fill {level!r}. Convert it to the type that it had in fitting."
                    )
        return objects.boxed(self.levels)[codes].astype(dtype)

    def _own_dtype(self) -> np.dtype:
        if self.kind in TEMPORAL:
            unit = "ns" if self.step == 1 or self.origin % 1000 else "us"
            return np.dtype(f"{'M' if self.kind == 'datetime' else 'm'}8[{unit}]")
        whole = "u8" if self.origin >= 2**63 else "i8"
        return np.dtype({"number": "f8", "integer": whole, "boolean": "?"}.get(self.kind, "O"))


def _tick(dtype: np.dtype) -> int:
    """The nanoseconds in one unit of a time type, and 1 for integers."""
    if dtype.kind not in "Mm":
        return 1
    unit, count = np.datetime_data(dtype)
    return count * int(np.ones(1, f"m8[{unit}]").astype("m8[ns]").view(np.int64)[0])


def _ticks(values: np.ndarray) -> tuple[np.ndarray, int]:
    """Integers or times as 64-bit counts, and the size of what they count."""
    return values.astype(np.uint64 if values.dtype.kind == "u" else np.int64), _tick(values.dtype)


def _plain(level: Any) -> Any:
    return objects.to_scalar(level) if isinstance(level, np.generic) else level


def _sorted(levels: list[Any]) -> list[Any]:
    try:
        return sorted(levels)
    except TypeError:
        return sorted(levels, key=str)
