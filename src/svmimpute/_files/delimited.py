"""A delimited text file: read into a table, and written back with the fills spliced in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from .._table.plain import PlainTable
from .._text import count
from .charset import Charset, decode
from .columns import TextColumn
from .inference import read_columns
from .layout import Layout, find_table
from .options import Dialect, Spelling
from .splicing import Splicer

_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A text whose table is found, but whose columns have no types yet."""

    layout: Layout
    charset: Charset

    @classmethod
    def parse(cls, raw: bytes, dialect: Dialect) -> "Sheet":
        """Decode a file's bytes and find its table."""
        content, charset = decode(raw, dialect.encoding)
        return cls(find_table(content, dialect), charset)

    def read(self, spelling: Spelling, names: Sequence[str] | None = None) -> "DelimitedFile":
        """Type the columns, under other `names` if given."""
        names = tuple(names or self.layout.names)
        return DelimitedFile(self, names, read_columns(self.layout, names, spelling))


class DelimitedFile:
    """A table, with the text that it was read from."""

    def __init__(self, sheet: Sheet, names: tuple[str, ...], columns: list[TextColumn]) -> None:
        self.table = PlainTable(names, tuple(column.values for column in columns))
        self.columns = dict(zip(names, columns, strict=True))
        self.warnings = sheet.layout.warnings
        self._columns = columns
        self._layout, self._charset = sheet.layout, sheet.charset
        self._splicer = Splicer(sheet.layout, columns)

    def describe(self) -> list[str]:
        """What was read, and each choice that the user may want to overrule."""
        sign = self._layout.rows.text.separator
        separator = _SEPARATOR_NAMES.get(sign, repr(sign))
        size = f"{count(len(self._layout.rows), 'row')} and {count(len(self._columns), 'column')}"
        lines = [f"Read {size} ({separator}, {self._charset.name})."]
        if markers := sum((column.markers for column in self._columns), Counter[str]()):
            found = (
                f"{n:,} {repr(text) if text else 'empty'}" for text, n in markers.most_common()
            )
            lines.append(f"Taken as holes: {', '.join(found)}.")
        return [*lines, *self._layout.notes, *(n for column in self._columns for n in column.notes)]

    def write(self, filled: PlainTable, stream: IO[bytes]) -> None:
        """Write one completed table, in the file's own dialect and encoding."""
        stream.writelines(self._charset.encode(self._splicer.filled_text(filled)))

    def write_long(self, tables: Iterable[PlainTable], stream: IO[bytes]) -> None:
        """Write the original and each completed table below one another, as R's mice does."""
        stream.writelines(self._charset.encode(self._splicer.long_text(tables)))

    def as_values(self, filled: PlainTable) -> PlainTable:
        """The table for a typed format, where a quantity that is not applicable is empty."""
        columns = list(filled.columns)
        for j, column in enumerate(self._columns):
            if isinstance(values := columns[j], np.ndarray) and column.not_applicable.any():
                columns[j] = np.ma.masked_where(column.not_applicable, values)
        return PlainTable(filled.names, tuple(columns))
