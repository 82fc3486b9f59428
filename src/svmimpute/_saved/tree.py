"""Records and Python values as JSON, and back."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from .._table import objects
from . import grids
from .records import RECORDS

Arrays = dict[int, tuple[str, np.ndarray]]
"""Each array with its name in the archive, under its `id`."""

_NAMES = {record.holder: name for name, record in RECORDS.items()}


def flatten(value: Any, arrays: Arrays) -> Any:
    """`value` as JSON, with each array set aside once in `arrays`."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        if packed := grids.pack(value):
            return {"grid": flatten(list(packed), arrays)}
        name, _ = arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))
        return {"array": name}
    if record := _NAMES.get(type(value)):
        parts = {
            field: flatten(part, arrays) for field, part in RECORDS[record].take(value).items()
        }
        return {"type": record, "fields": parts}
    if isinstance(value, np.generic):
        value = objects.to_scalar(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return {"time": [value.dtype.name, int(value.astype(np.int64))]}
    if isinstance(value, Mapping):
        return {"dict": [[flatten(part, arrays) for part in item] for item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [flatten(item, arrays) for item in value]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, frozenset):
        return {"set": [flatten(item, arrays) for item in sorted(value, key=repr)]}
    if isinstance(value, Iterable):
        return [flatten(item, arrays) for item in value]
    if is_dataclass(value) or callable(value) or hasattr(value, "predict"):
        raise ValueError(
            f"A {type(value).__name__} cannot be saved, since the file holds no code. "
            "Store the imputer with pickle or joblib.dump instead."
        )
    return str(value)  # a date or an interval, say, which is then matched by its text


def build(node: Any, read_array: Callable[[str], np.ndarray]) -> Any:
    """Undo `flatten`."""

    def child(part: Any) -> Any:
        return build(part, read_array)

    match node:
        case {"array": str(name)}:
            return read_array(name)
        case {"grid": list(packed)}:
            return grids.unpack(*child(packed))
        case {"type": str(record), "fields": dict(parts)}:
            return RECORDS[record].build({field: child(part) for field, part in parts.items()})
        case {"float": str(text)}:
            return float(text)
        case {"time": [str(dtype), int(count)]}:
            return np.int64(count).astype(dtype)
        case {"dict": list(items)}:
            return {child(key): child(value) for key, value in items}
        case {"tuple": list(items)}:
            return tuple(map(child, items))
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"set": list(items)}:
            return frozenset(map(child, items))
        case list(items):
            return list(map(child, items))
        case dict():
            raise ValueError(f"unknown node with the keys {sorted(node)}")
    return node
