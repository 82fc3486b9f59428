import io

import numpy as np
import pytest

from svmimpute._files.delimited import Sheet
from svmimpute._files.options import Dialect, Spelling
from svmimpute._table.plain import Labels, PlainTable


class TextFile:
    """A text that was read, with its columns as lists in which None is a hole."""

    def __init__(self, content, **options):
        raw = content.encode() if isinstance(content, str) else content
        dialect = {key: options.pop(key) for key in [*options] if key in Dialect.__annotations__}
        self.file = Sheet.parse(raw, Dialect(**dialect)).read(Spelling(**options))
        table = self.file.table
        self.values = dict(zip(table.names, map(_as_list, table.columns), strict=True))
        self.summary = "\n".join([*self.file.describe(), *self.file.warnings])

    def filled(self, **fills):
        """The table with one value in all the holes of each named column."""
        names, columns = self.file.table.names, list(self.file.table.columns)
        for name, value in fills.items():
            j = names.index(name)
            holes, column = self.file.columns[name].holes, columns[j]
            if isinstance(column, Labels):
                codes = np.where(holes, len(column.levels), column.codes)
                columns[j] = Labels(codes, (*column.levels, value))
            else:
                columns[j] = column.copy()
                columns[j][holes] = value
        return PlainTable(names, tuple(columns))

    def written(self, **fills):
        stream = io.BytesIO()
        self.file.write(self.filled(**fills), stream)
        return stream.getvalue()


def _as_list(column):
    if isinstance(column, Labels):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if value != value else value for value in column.tolist()]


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
