"""Parquet files, and conversion between them and text. Needs PyArrow."""

from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np

from .._table.plain import Labels, PlainTable
from . import limits


def require_pyarrow() -> Any:
    """PyArrow, with the modules that are used here."""
    try:
        import pyarrow.compute
        import pyarrow.csv
        import pyarrow.parquet
    except ImportError:
        raise ImportError("Parquet needs PyArrow. Install it: pip install pyarrow") from None
    return pyarrow


def read(data: bytes) -> Any:
    """An Arrow table. Its size is checked before it is unpacked."""
    pa = require_pyarrow()
    try:
        file = pa.parquet.ParquetFile(pa.BufferReader(data))
        footer = file.metadata
        limits.check_columns(footer.num_columns, "The file")
        size = sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups))
        too_many = footer.num_rows * footer.num_columns > limits.PARQUET_CELLS
        if too_many or size > limits.FILE_BYTES or _text_bytes(data, file) > limits.FILE_BYTES:
            raise ValueError(
                f"The file unpacks to more than the limit of {limits.PARQUET_CELLS:,} cells or "
                f"{limits.size(limits.FILE_BYTES)}. Fit a model on a part of it, and fill the "
                "parts with --model."
            )
        return file.read()
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(
            f"The Parquet file is cut short or damaged ({str(error).strip()}). Fetch it again."
        ) from None


def _text_bytes(data: bytes, file: Any) -> int:
    """The size of the text columns, which the footer counts with each distinct cell once."""
    pa = require_pyarrow()
    types = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    names = [field.name for field in file.schema_arrow if field.type in types]
    coded = pa.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=names).read(names)
    return sum(
        pa.compute.sum(pa.compute.binary_length(part.dictionary).take(part.indices)).as_py() or 0
        for column in coded.columns
        for part in column.chunks
    )


def renamed(table: Any, names: Sequence[str]) -> Any:
    """The table with these names for its first columns, and its metadata as it was."""
    pa, fields = require_pyarrow(), list(table.schema)
    fields[: len(names)] = (f.with_name(name) for f, name in zip(fields, names, strict=False))
    return pa.Table.from_arrays(table.columns, schema=pa.schema(fields, table.schema.metadata))


def words_in(column: Any) -> list[str]:
    """The distinct values of a column of text; none for any other column."""
    if not _may_be_text(column.type):
        return []
    return [word for word in column.unique().to_pylist() if isinstance(word, str)]


def _may_be_text(kind: Any) -> bool:
    pa = require_pyarrow()
    return pa.types.is_dictionary(kind) or kind in (pa.string(), pa.large_string())


def to_arrow(table: Any) -> Any:
    """A table that was read from text or from Parquet, as an Arrow table."""
    if not isinstance(table, PlainTable):
        return table
    pa = require_pyarrow()
    columns = [
        pa.array(column.levels, pa.string()).take(pa.array(column.codes, mask=column.codes < 0))
        if isinstance(column, Labels)
        else pa.array(column, from_pandas=True)
        for column in table.columns
    ]
    return pa.table(columns, names=list(table.names))


def stack(tables: Iterable[Any]) -> Any:
    """The tables below one another, with mice's `.imp` and `.id` in front."""
    pa = require_pyarrow()
    parts = []
    for number, table in enumerate(map(to_arrow, tables)):
        ids = np.arange(1, table.num_rows + 1)
        table = table.add_column(0, ".id", pa.array(ids))
        parts.append(table.add_column(0, ".imp", pa.array(np.full_like(ids, number))))
    return pa.concat_tables(parts, promote_options="permissive").replace_schema_metadata(None)


def with_holes(filled: Any, original: Any) -> Any:
    """A completed table with nulls where it differs from the original, codes such as -99 too."""
    pa = require_pyarrow()
    for j, (before, after) in enumerate(zip(original.columns, filled.columns, strict=False)):
        if not before.equals(after):
            same = pa.compute.equal(before, after).fill_null(False).to_numpy()
            rows = pa.array(np.arange(len(same)), mask=~same)
            filled = filled.set_column(j, filled.field(j).with_nullable(True), after.take(rows))
    return filled


def with_na(table: Any) -> Any:
    """The table with NA in its empty text cells, which R would take for a level."""
    for j, column in enumerate(table.columns):
        if _may_be_text(column.type):
            table = table.set_column(j, table.field(j).name, column.cast("string").fill_null("NA"))
    return table


def write(table: Any, stream: IO[bytes]) -> None:
    """Write Parquet."""
    require_pyarrow().parquet.write_table(to_arrow(table), stream)


def write_text(table: Any, stream: IO[bytes], separator: str) -> None:
    """Write an Arrow table as delimited UTF-8."""
    pa = require_pyarrow()
    for j, field in enumerate(table.schema):
        if pa.types.is_duration(field.type):
            table = table.set_column(j, field.name, _as_clock(table.column(j)))
    try:
        options = pa.csv.WriteOptions(delimiter=separator)
        pa.csv.write_csv(table, stream, options)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise ValueError(f"The table cannot be written as text ({error}). Write Parquet.") from None


def _as_clock(durations: Any) -> Any:
    """Durations as hours, minutes and seconds. PyArrow would write counts without their unit."""
    per_second = np.timedelta64(1, "s") // np.timedelta64(1, durations.type.unit)
    places = len(str(per_second)) - 1

    def spell(ticks: int) -> str:
        seconds, part = divmod(abs(ticks), int(per_second))
        clock = f"{'-' * (ticks < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}.{part:0{places}}".rstrip("0") if part else clock

    counts = durations.cast("int64").to_pylist()
    return require_pyarrow().array([n if n is None else spell(n) for n in counts], "string")
