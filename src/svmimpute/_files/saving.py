"""Write a file's fills or draws, in its own format or in another."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from .._table.marked import MarkedTable
from .arrays import Table, takeable
from .streams import open_output
from .table_file import Batch, Output, Results, TableFile
from .text.writing import table_text

_LABELLED = ("sav", "dta")


def counters(format: str) -> list[str]:
    """The columns that number the draws and the rows in a long file."""
    return {"sav": ["Imputation_"], "dta": ["_mj", "_mi"]}.get(format, [".imp", ".id"])


def check_output(file: TableFile, output: Output, n_tables: int = 0) -> list[str]:
    """What the output will lack of the input; an error if it cannot hold `n_tables` draws."""
    for name in counters(output.format) if n_tables else ():
        if name in file.own_names:
            raise ValueError(f"The table has a column {name}, which the long file adds. Rename it.")
    if output.format == file.format and not n_tables:
        return file.losses()
    if output.format == "xlsx":
        from .workbook.writing import check_size

        check_size(file.n_rows * (n_tables + 1), len(file.own_names))
    is_lost = output.format not in _LABELLED and file.codebook().value_labels
    return ["value labels: it has the codes"] if is_lost else []


def write_filled(file: TableFile, results: Results, output: Output) -> None:
    if output.format == file.format:
        return file.write_back(results, output)
    own = {name: own for own, name in file.names.items()}
    tables = (
        (file.values(batch, filled), {own[name]: rows for name, rows in filled.filled.items()})
        for batch, filled in results
    )
    _write(file, tables, output)


def write_draws(
    file: TableFile, batch: Batch, draws: Iterator[MarkedTable], output: Output
) -> None:
    """Write the original, with its holes empty, and the draws below it."""
    first = next(draws)
    draws = chain([first], draws)
    tables = chain([_without_fills(first)], draws)
    if output.format in _LABELLED:
        from .labelled import writing
        from .labelled.reading import LabelledFile

        codebook = file.codebook()
        if isinstance(file, LabelledFile) and file.format == output.format:
            frames = [file.frame(table) for table in chain([replace(first, filled={})], draws)]
        else:
            values = (file.values(batch, table) for table in tables)
            frames = [writing.frame_of([table], codebook, output.format) for table in values]
        return writing.write_draws(frames, codebook, output)
    numbered = _numbered(file.values(batch, table) for table in tables)
    if output.format == file.format == "csv":
        from .text.delimited import DelimitedFile

        assert isinstance(file, DelimitedFile)
        return file.write_for_r(numbered, output)
    marks = chain([{}], repeat(first.filled))
    _write(file, zip(numbered, marks, strict=False), output, hole="NA")


def _without_fills(filled: MarkedTable) -> MarkedTable:
    table = filled.table
    for name, rows in filled.filled.items():
        j, kept = table.schema.get_field_index(name), np.arange(len(table))
        column = takeable(table[j]).take(pa.array(kept, mask=np.isin(kept, rows)))
        table = table.set_column(j, table.field(j).with_nullable(True), column.cast(table[j].type))
    return replace(filled, table=table)


def _numbered(tables: Iterable[Table]) -> Iterator[Table]:
    """Each table with mice's `.imp` and `.id` in front."""
    for number, table in enumerate(tables):
        ids = np.arange(1, len(table) + 1)
        table = table.add_column(0, ".id", [ids]).add_column(0, ".imp", [np.full_like(ids, number)])
        yield table.replace_schema_metadata(None)


def _write(
    file: TableFile, marked: Iterable[tuple[Table, Any]], output: Output, hole: str = ""
) -> None:
    tables = (table for table, _ in marked)
    if output.format == "csv":
        with open_output(output.path) as stream:
            stream.writelines(table_text(tables, output.separator or ",", hole))
    elif output.format == "parquet":
        from . import parquet

        parquet.write(tables, output.path)
    elif output.format == "feather":
        from . import feather

        feather.write(tables, output.path)
    elif output.format == "xlsx":
        from .workbook.writing import write

        write(((table, rows if output.highlight else {}) for table, rows in marked), output.path)
    else:
        from .labelled.writing import frame_of, write_frames

        write_frames([frame_of(tables, file.codebook(), output.format)], file.codebook(), output)
