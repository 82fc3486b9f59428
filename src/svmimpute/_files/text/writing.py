"""Write a typed table as delimited text."""

import re
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import TEXT, Array, Table, bytes_of, joined, mask, matching, strings

# What a spreadsheet would compute. Levels such as +, -ve and -5 are no formulas.
FORMULA = r"^(=.|[-+@].*[(|!]|[-+][\d.]+[-+*/^][\d.])"


def inert(texts: Array) -> Array:
    """The texts, with a tab before each that would be a formula, so that it shows as text."""
    return pc.if_else(pc.match_substring_regex(texts, FORMULA), joined("\t", texts), texts)


def as_fields(texts: Array, separator: str, quote: str | None, always: bool = False) -> Array:
    """The fields that read back as these texts."""
    signs, data = f"{separator}{quote or ''}\r\n", bytes_of(texts)[0].tobytes()
    has_any = any(sign in data for sign in f"{signs}\t".encode())  # far quicker than a pattern
    needs = matching(texts, f"[{re.escape(signs)}]|^\t") if has_any else np.zeros(len(texts), bool)
    if not (needs := needs | always).any():
        return texts
    if quote is None:
        text = texts[needs.argmax()].as_py()
        raise ValueError(f"The cell {text!r} needs quotes, which quote=none rules out.")
    quoted = joined(quote, pc.replace_substring(texts, quote, quote * 2), quote)
    return pc.if_else(needs, quoted, texts)


def table_text(tables: Iterable[Table], separator: str, hole: str = "") -> Iterator[bytes]:
    """The tables below one header, in UTF-8."""
    for i, table in enumerate(tables):
        if i == 0:
            titles = as_fields(inert(strings(table.column_names)), separator, '"')
            yield f"{separator.join(titles.to_pylist())}\n".encode()
        for batch in table.to_batches(100_000):
            texts = map(_as_text, batch.schema.names, batch.columns, [hole] * batch.num_columns)
            fields = (as_fields(cells, separator, '"').fill_null(hole) for cells in texts)
            yield bytes_of(joined(joined(*fields, by=separator), "\n"))[0].tobytes()


def _as_text(name: str, column: Array, hole: str) -> Array:
    if pa.types.is_duration(column.type):  # Arrow would write counts without their unit
        per_second = int(np.timedelta64(1, "s") // np.timedelta64(1, column.type.unit))
        return strings(
            n if n is None else clock(n, per_second) for n in column.cast("int64").tolist()
        )
    try:
        texts = column.cast(TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise ValueError(
            f"{name!r} holds {column.type}, which text cannot. Write Parquet."
        ) from None
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(texts, r"\.0+(\D|$)", r"\1")
    if hole and (same := mask(pc.equal(texts, hole))).any():
        warnings.warn(f"R takes {hole} for a hole, so {name!r} has '{hole} ' for it.", stacklevel=1)
        texts = pc.if_else(same, joined(texts, " "), texts)
    return texts if pa.types.is_primitive(column.type) else inert(texts)


def clock(ticks: int, per_second: int) -> str:
    """A duration as hours, minutes and seconds."""
    seconds, part = divmod(abs(ticks), per_second)
    text = f"{'-' * (ticks < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{text}.{part:0{len(str(per_second)) - 1}}".rstrip("0") if part else text
