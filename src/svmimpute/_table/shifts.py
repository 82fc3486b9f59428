"""`delta=`, checked against a table and turned to coded units."""

from collections.abc import Hashable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from .._coded import CodedTable, Shift
from .._runtime.caller import warn
from .._text import show
from .._types import Floats
from .coding import Coding
from .column import REASONS
from .schema import Schema

_DAY = 86_400 * 10**9  # in nanoseconds


def code_shifts(given: Mapping[int, Any], schema: Schema, table: CodedTable) -> dict[int, Shift]:
    """From each column's place in the schema and its delta, its coded place and its shift."""
    shifts = {}
    for i, delta in given.items():
        column = schema.columns[i]
        if column.role != "filled" or column.coding is None:
            raise ValueError(f"delta= names {column.name!r}, which {REASONS[column.role]}.")
        if not column.holes:
            warn(f"delta= has no effect on {column.name!r}, which has no holes.")
        j = schema.names.index(column.name)
        shifts[j] = _shift(column.coding, table.values[:, j], delta)
    return shifts


def _shift(coding: Coding, values: Floats, delta: Any) -> Shift:
    name, seen = coding.name, np.unique(values[~np.isnan(values)])
    is_binary = len(seen) == 2 and coding.kind in ("number", "integer", "boolean")
    limits, whole = (coding.low, coding.high), coding.kind != "number"
    if not isinstance(delta, Mapping):
        if is_binary:
            delta = {coding.decode(seen[1:], None).tolist()[0]: delta}
        elif coding.levels:
            raise ValueError(
                f"delta= for the category {name!r} must name a level, whose log odds it shifts, "
                f"as in {{{name!r}: {{{coding.levels[0]!r}: 0.7}}}}."
            )
        else:
            sizes, text = _sizes(name, delta, len(values), bool(coding.unit))
            sizes = sizes * (_DAY / coding.step if coding.unit else 1)
            return Shift(sizes[:, None], (), limits, whole, f"{show(name)} by {text}")
    if not (delta and (coding.levels or is_binary)):
        raise ValueError(
            f"delta= for {name!r} must be one size, or levels of a category with a size for each. "
            "List a column of codes in categorical=."
        )
    levels, columns, texts = [], [], []
    for level, size in delta.items():
        codes = [code for code in coding.codes_of([level]) if code in seen]
        if not codes:
            raise ValueError(f"delta= names the level {level!r}, which {name!r} never takes.")
        sizes, text = _sizes(name, size, len(values))
        levels.append(codes[0])
        columns.append(sizes)
        texts.append(f"the log odds of {show(name)} = {show(level)} by {text}")
    return Shift(np.column_stack(columns), tuple(levels), limits, whole, ", ".join(texts))


def _sizes(name: Hashable, given: Any, n_rows: int, is_time: bool = False) -> tuple[Floats, str]:
    """A size for each row, in days for times, and the words for them."""
    if np.shape(given) not in ((), (n_rows,)):
        raise ValueError(
            f"delta= for {name!r} must be one size, or one for each of the {n_rows} rows, "
            f"but its shape is {np.shape(given)}."
        )
    sizes = np.asarray(np.timedelta64(given) if isinstance(given, timedelta) else given)
    try:
        sizes = sizes / np.timedelta64(1, "D") if sizes.dtype.kind == "m" and is_time else sizes
        sizes = sizes.astype(float) if sizes.dtype.kind not in "mM" else np.array(np.nan)
    except (TypeError, ValueError):
        sizes = np.array(np.nan)
    if not np.isfinite(sizes).all():
        wanted = "a finite number" + " of days, or a timedelta" * is_time
        found = " in every row" if np.ndim(given) else f", not {given!r}"
        raise ValueError(f"delta= for {name!r} must be {wanted}{found}.")
    least, most = (f"{end + 0:g}" + " days" * is_time for end in (sizes.min(), sizes.max()))
    text = least if least == most else f"{least} to {most} (depending on the row)"
    return np.broadcast_to(sizes, n_rows), text
