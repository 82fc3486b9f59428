"""Parquet: one file, or a folder of parts, perhaps in subfolders such as `year=2024`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._runtime.whole_file import writing_folder
from . import limits
from .arrays import Table, alike
from .arrow_files import ArrowFile, Group
from .streams import STANDARD_STREAM, open_output
from .table_file import Output, Results, size_of

# A row group is read and written whole, so a larger one is split. The first is PyArrow's own limit.
_GROUP_ROWS = 2**20
_GROUP_BYTES = 128 * limits.MIB
_ROWS_TO_MEASURE = 64
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# The milliseconds that 64 bits of nanoseconds reach, either side of 1970.
_NANOSECOND_SPAN = 2**63 // 10**6


class ParquetFile(ArrowFile):
    format, title = "parquet", "Parquet"

    def __init__(self, source: IO[bytes] | Path) -> None:
        self._folder = source if isinstance(source, Path) else None
        self._parts: list[Any] = _parts_in(source) if isinstance(source, Path) else [source]
        self._keys = _partition_keys([self._name(part) for part in self._parts])
        self._time_unit, self.n_rows, self._packed_bytes = "ns", 0, 0
        with self._reading():
            if not all(map(self._fits_nanoseconds, self._parts)):
                self._time_unit = "us"
            schemas = [self._measure(part) for part in self._parts]
        try:  # a part in which a column is empty may give it no type
            schema = pa.unify_schemas(schemas) if len(schemas) > 1 else schemas[0]
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise ValueError(f"The folder's parts are not one table: {error}.") from None
        self._keys = self._keys.drop_columns([*{*schema.names} & {*self._keys.column_names}])
        self._unwritable = [key for key in self._keys.column_names if self._keys[key].null_count]
        self._learn(pa.schema([*schema, *self._keys.schema], schema.metadata))

    def _name(self, part: Any) -> Path:
        return part.relative_to(self._folder) if self._folder else Path()

    def _open(self, part: Any, time_unit: str = "") -> Any:
        unit = time_unit or self._time_unit
        try:
            return pq.ParquetFile(
                part,
                coerce_int96_timestamp_unit=unit,
                buffer_size=limits.MIB,
                page_checksum_verification=True,
            )
        except pa.ArrowInvalid as error:
            raise pa.ArrowInvalid(f"{self._name(part)}: {error}".removeprefix(".: ")) from None

    def _fits_nanoseconds(self, part: Any) -> bool:
        """Spark's INT96 times reach the year 9999, which nanoseconds would wrap round."""
        file = self._open(part, "ms")
        old = [column.path for column in file.schema if column.physical_type == "INT96"]
        if not {*old} <= {*file.schema_arrow.names}:  # inside a list or a record
            return False
        batches = file.iter_batches(columns=old) if old else ()
        sizes = (pc.max(pc.abs(c.cast("int64"))).as_py() for b in batches for c in b.columns)
        return all((size or 0) < _NANOSECOND_SPAN for size in sizes)

    def _measure(self, part: Any) -> Any:
        """Add a part's size, and give its schema. The footer counts a repeated cell once."""
        file = self._open(part)
        footer = file.metadata
        limits.check_columns(footer.num_columns, "The file")
        stored = sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups))
        first = next(file.iter_batches(_ROWS_TO_MEASURE, use_threads=False), None)
        if first:  # a dictionary is held once
            size = sum(getattr(column, "indices", column).nbytes for column in first.columns)
            stored = max(stored, size * footer.num_rows // len(first))
        self.n_rows, self.n_bytes = self.n_rows + footer.num_rows, self.n_bytes + stored
        self._packed_bytes += part.stat().st_size if self._folder else size_of(part)
        return file.schema_arrow

    def _groups(self) -> Iterator[Group]:
        most = int(np.clip(_GROUP_BYTES * self.n_rows // max(self.n_bytes, 1), 1, _GROUP_ROWS))
        for k, part in enumerate(self._parts):
            file = self._open(part)
            groups = (
                pa.Table.from_batches([batch])
                for i in range(file.num_row_groups)
                for batch in file.iter_batches(most, [i], use_threads=False)
            )
            for table in groups if file.metadata.num_rows else [file.schema_arrow.empty_table()]:
                yield k, self._completed(table, k)

    def _completed(self, table: Table, part: int) -> Table:
        if table.schema == self.schema:
            return table.replace_schema_metadata(self.schema.metadata)
        for name in self.schema.names:
            if name not in table.column_names:
                value = self._keys[name][part] if name in self._keys.column_names else None
                table = table.append_column(name, pa.repeat(value, len(table)))
        return table.select(self.schema.names).cast(self.schema)

    def write_back(self, results: Results, output: Output) -> None:
        groups = self._regrouped(results)
        if not self._folder or output.path == STANDARD_STREAM or Path(output.path).is_file():
            return write((table for _, table in groups), output.path, **self._options(0))
        with writing_folder(output.path) as folder:
            for k, own in groupby(groups, lambda group: group[0]):
                path = folder / self._name(self._parts[k])
                path.parent.mkdir(parents=True, exist_ok=True)
                tables = (table.drop_columns(self._keys.column_names) for _, table in own)
                write(tables, str(path), **self._options(k))

    def _options(self, part: int) -> dict[str, Any]:
        """The writer's options that give a part's own compression and kind of times."""
        file = self._open(self._parts[part])
        group = file.metadata.row_group(0) if file.num_row_groups else None
        chunks = [group.column(j) for j in range(group.num_columns)] if group else []
        codecs = {c.path_in_schema: c.compression.replace("UNCOMPRESSED", "NONE") for c in chunks}
        return {
            "compression": codecs if len({*codecs.values()}) > 1 else [*codecs.values(), "NONE"][0],
            "use_deprecated_int96_timestamps": any(c.physical_type == "INT96" for c in chunks),
        }


def write(tables: Iterable[Table], path: str, **options: Any) -> None:
    """Write each table as a row group."""
    with ExitStack() as stack:
        stream, writer = stack.enter_context(open_output(path)), None
        for table in alike(tables):
            writer = writer or stack.enter_context(
                pq.ParquetWriter(stream, table.schema, **options)
            )
            writer.write_table(table, _GROUP_ROWS)


def _parts_in(folder: Path) -> list[Path]:
    """The parts, with part 2 before part 10. Spark's and Dask's own notes start with _ or a dot."""

    def order(path: Path) -> list[Any]:
        return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"(\d+)", str(path)))]

    if (folder / "_delta_log").exists():
        raise ValueError("The folder is a Delta table, whose parts hold old rows too. Export it.")
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    parts = [folder / name for name in names if not any(x[0] in "._" for x in name.parts)]
    for part in parts:
        with open(part, "rb") as file:
            if file.read(4) != b"PAR1":
                raise ValueError(f"A folder must hold only Parquet parts, and {part} is not one.")
    if not parts:
        raise ValueError("The folder holds no Parquet parts.")
    return sorted(parts, key=order)


def _partition_keys(names: list[Path]) -> Table:
    """A row for each part, with the values that its folders' names give."""
    rows = [dict(x.split("=", 1) for x in name.parent.parts if "=" in x) for name in names]
    columns = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        texts = [row.get(key, _NO_VALUE) for row in rows]
        column = pa.array(
            [None if text == _NO_VALUE else unquote(text) for text in texts], "string"
        )
        are_whole = pc.all(pc.match_substring_regex(column, r"^(0|-?[1-9]\d{0,17})$")).as_py()
        columns[unquote(key)] = column.cast("int64") if are_whole else column
    return pa.table(columns)
