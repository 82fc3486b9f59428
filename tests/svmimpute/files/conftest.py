import io
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from svmimpute._cli.arguments import with_flags
from svmimpute._files.options import Dialect, Spelling
from svmimpute._files.table_file import Output
from svmimpute._files.text.delimited import DelimitedFile
from svmimpute._table.marked import MarkedTable


class TextFile:
    """A text that was read, with its columns as lists in which None is a hole.

    Its messages are as the command shows them.
    """

    def __init__(self, content, **options):
        raw = content.encode() if isinstance(content, str) else content
        dialect = {key: options.pop(key) for key in [*options] if key in Dialect.__annotations__}
        try:
            self.file = DelimitedFile(io.BytesIO(raw), Dialect(**dialect))
            self.file.prepare({name: name for name in self.file.own_names}, Spelling(**options))
            self.batch = self.file.read()
        except ValueError as error:
            raise ValueError(with_flags(str(error))) from error
        self.table = self.batch.rows.table
        self.values = self.table.to_pydict()
        self.summary = with_flags("\n".join([*self.file.describe(), *self.file.warnings]))

    def filled(self, **fills):
        """The table with one value in all the holes of each named column."""
        columns, rows = dict(zip(self.values, self.table.columns, strict=True)), {}
        for name, value in fills.items():
            cells = np.array(self.values[name], object)
            rows[name] = np.flatnonzero([cell is None for cell in cells])
            cells[rows[name]] = value.item() if isinstance(value, np.generic) else value
            is_timed = isinstance(value, np.datetime64)
            columns[name] = pa.array(cells.astype("M8[us]") if is_timed else cells.tolist())
        return MarkedTable(pa.table(columns), filled=rows)

    def written(self, filled=None, to=None, **fills):
        with ExitStack() as stack:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "out")
            results = [(self.batch, filled or self.filled(**fills))]
            self.file.write_back(results, Output(str(path), "csv", to))
            return path.read_bytes()


@pytest.fixture(scope="session")
def read():
    return TextFile


@pytest.fixture(scope="session")
def column(read):
    """Read cells as the column `x`, beside a column of row numbers."""

    def read_column(cells, separator=";", **options):
        rows = [f"{row}{separator}{cell}\n" for row, cell in enumerate(cells)]
        return read(f"row{separator}x\n{''.join(rows)}", **options)

    return read_column


@pytest.fixture(scope="session")
def last_fill(column):
    """How a value is written into a hole below these cells."""

    def write(cells, value, **options):
        return column([*cells, ""], **options).written(x=value).decode().rsplit(";", 1)[1][:-1]

    return write
