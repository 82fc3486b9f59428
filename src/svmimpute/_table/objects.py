"""Python objects as NumPy values and back: decimals, dates, zones, times of day."""

import datetime as dt
import re
from collections.abc import Sequence
from decimal import Context, Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

_SOME_DAY = dt.date(2000, 1, 1)
_MIDNIGHT = dt.datetime.combine(_SOME_DAY, dt.time())
_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?")
_EMPTY_TYPES = ("NAType", "StataMissingValue")
_EXACT = Context(prec=400)


def is_empty(item: Any) -> bool:
    """Whether an object is None, NaN, NaT, pandas' NA or one of Stata's missing values."""
    if item is None or item is np.ma.masked or type(item).__name__ in _EMPTY_TYPES:
        return True
    return (item != item) is True or (isinstance(item, np.generic) and bool(item != item))


def is_number(item: Any) -> bool:
    """Whether an object is a quantity, which truth values and durations are not."""
    return isinstance(item, Real | Decimal) and not isinstance(item, bool | np.timedelta64)


def to_scalar(item: Any) -> Any:
    """A time as NumPy's, in UTC; a NumPy number or string as Python's; anything else as it is."""
    if isinstance(item, dt.time):
        item = dt.datetime.combine(_SOME_DAY, item.replace(tzinfo=None)) - _MIDNIGHT
    if isinstance(item, dt.datetime) and item.tzinfo is not None:
        item = item.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(item, dt.date):
        return np.datetime64(item)
    if isinstance(item, dt.timedelta):
        return np.timedelta64(item)
    if isinstance(item, np.generic) and item.dtype.kind not in "Mm":
        return item.item()
    return item


def parse_duration(text: str) -> dt.timedelta:
    """Read "8:30", or a duration as Python and pandas print it, such as "2 days, 8:30:00"."""
    parts = _DURATION.fullmatch(text)
    if parts is None:
        raise ValueError(f"{text!r} is not a duration")
    days, hours, minutes, seconds = (float(part or 0) for part in parts.groups())
    return dt.timedelta(days, seconds, minutes=minutes, hours=hours)


def to_array(items: Sequence[Any]) -> np.ndarray | None:
    """The objects as a typed array, or None unless they are all of one such type."""
    types = set(map(type, items))

    def all_are(*wanted: type) -> bool:
        return bool(types) and all(issubclass(found, wanted) for found in types)

    if all_are(bool, np.bool_):
        return np.array(items, bool)
    if all_are(dt.date, np.datetime64) or all_are(dt.timedelta, dt.time, np.timedelta64):
        return np.array([to_scalar(item) for item in items])
    if all_are(Integral) and -(2**63) <= min(items) <= max(items) < 2**63:
        return np.array(items, np.int64)
    if all_are(Real, Decimal):
        return np.array(items, np.float64)
    return None


def boxed(items: Sequence[Any]) -> np.ndarray:
    """A one-dimensional array of objects, even if they are tuples."""
    return np.fromiter(items, object, len(items))


def like(values: np.ndarray, examples: Sequence[Any]) -> np.ndarray:
    """Typed values as objects of the same class as `examples`, the column's observed ones."""
    example = examples[0]
    if isinstance(example, Decimal):
        exponents = (e.as_tuple().exponent for e in examples if isinstance(e, Decimal))
        last_place = Decimal(1).scaleb(min(int(exponent) for exponent in exponents))
        return boxed([_EXACT.quantize(Decimal(repr(v)), last_place) for v in values.tolist()])
    if isinstance(example, np.datetime64 | np.timedelta64):
        return boxed(list(values))
    items = values.tolist()
    if isinstance(example, dt.time):
        items = [(_MIDNIGHT + item).time().replace(tzinfo=example.tzinfo) for item in items]
    elif isinstance(example, dt.datetime) and example.tzinfo is not None:
        items = [item.replace(tzinfo=dt.UTC).astimezone(example.tzinfo) for item in items]
    return boxed(items)
