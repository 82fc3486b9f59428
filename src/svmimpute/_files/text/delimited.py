"""A delimited text file: read into a table, and written back with the fills spliced in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from .. import limits
from ..arrays import Array, Table, strings
from ..options import Dialect
from ..streams import open_output
from ..table_file import Batch, Output, Part, Results, size_of
from .charset import Charset
from .guessing import find_separator
from .layout import Layout
from .numbers import NumberStyle
from .records import Records, read_records
from .shapes import zeroed
from .spelt import SpeltFile
from .splicing import spliced
from .writing import table_text

BLOCK_BYTES = 4 * limits.MIB  # larger ones leave the cache, and smaller ones cost more calls
_BYTES_TO_LOOK_AT = 2**16  # for the separator
_ROWS_TO_LOOK_AT = 20_000  # for the header, and for columns that have no name
_SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_NOT_DELIMITED = {
    r'\s*(\[\s*)*(\{\s*"|\[\s*\[)': "JSON",
    r"(?i)\s*<(\?xml|!doctype|html|table)\b": "XML or HTML",
}
# A number or a date, once its digits are zeros; a level such as "Type 0" has letters.
_FIGURES = r"^\P{L}+$|0[eE][-+]?0|0000|00:00"


class DelimitedFile(SpeltFile):
    format, streams, row_word = "csv", True, "line"

    def __init__(self, file: IO[bytes], dialect: Dialect) -> None:
        self._file, self.n_bytes = file, size_of(file)
        self.n_rows = sum(b.count(b"\n") or b.count(b"\r") for b in self._bytes(limits.MIB))
        self._charset = Charset(self._bytes(4096), dialect.encoding)
        start = next(self._charset.decode(self._bytes(_BYTES_TO_LOOK_AT))).decode()
        for pattern, what in _NOT_DELIMITED.items():
            if re.match(pattern, start):
                raise ValueError(f"The file is {what}. Save the table as CSV or Parquet.")
        self.separator = separator = dialect.separator or find_separator(start)
        self._dialect = replace(dialect, separator=separator)
        self.title = f"{_SEPARATOR_NAMES.get(separator, repr(separator))}, {self._charset.name}"
        size = min(self.n_bytes * _ROWS_TO_LOOK_AT // max(self.n_rows, 1) + 1, BLOCK_BYTES)
        self.layout = Layout(*next(self._records(size)), is_guessed=not dialect.separator)
        self.layout.notes += self._charset.notes
        self.own_names = self.layout.names

    def _bytes(self, size: int) -> Iterator[bytes]:
        """Blocks of about this size. The last is the longest, so that it holds any footer."""
        self._file.seek(0)
        for _ in range(self.n_bytes // size - 1):
            yield self._file.read(size)
        yield self._file.read()

    def _records(self, size: int) -> Iterator[tuple[Records, bool]]:
        return read_records(self._charset.decode(self._bytes(size)), self._dialect)

    def _rows(self) -> Iterator[Records]:
        self.layout.left_out.clear()
        return (self.layout.rows(*block) for block in self._records(BLOCK_BYTES))

    def read(self) -> Batch:
        limits.check_whole(self.n_bytes, 0)
        return self._adopt(self._batch([*self._rows()], self.spelling))

    def parts(self) -> Iterator[Part]:
        for rows in self._rows():
            fields = [*map(rows.column, self.layout.places)]
            yield Part(pa.table(fields, [*self.names.values()]), rows.lines)

    def strata(self, name: str, cells: Array) -> list[tuple[Array, bool]]:
        """Each pattern, for the column's type; each level; and each code for a hole."""
        cells, hints = pc.ascii_trim(cells, ' "\r\n' + self.separator), self.spelling.hints(name)
        patterns = zeroed(cells)
        coded = patterns.dictionary_encode()
        are_figures = pc.match_substring_regex(coded.dictionary, _FIGURES).take(coded.indices)
        codes = strings([*self.spelling.missing, *hints.missing, *hints.not_applicable])
        is_level = pc.or_(pc.is_in(cells, codes), hints.kind in ("text", "category"))
        levels = pc.if_else(pc.and_not(are_figures, is_level), None, cells)
        # 3.0 and 3.5 have one pattern, but only the first leaves a column whole.
        fractions = pc.if_else(pc.ends_with(cells, "0"), None, patterns)
        return [(patterns, False), (fractions, False), (levels, True)]

    def read_sample(self, sample: Part) -> Batch:
        fields = (column.combine_chunks() for column in sample.cells.columns)
        return self._adopt(self._typed(fields, sample.places, self.spelling, None))

    def batches(self) -> Iterator[Batch]:
        spelling = self._settled()
        return (self._batch([rows], spelling) for rows in self._rows())

    def write_back(self, results: Results, output: Output) -> None:
        with open_output(output.path) as stream:
            text = self._filled_text(results, output.separator or self.separator)
            stream.writelines(self._charset.encode(text))

    def _filled_text(self, results: Results, separator: str) -> Iterator[bytes]:
        header, held = self.layout.header, b""
        for batch, filled in results:
            (blocks, columns), stop = batch.stored, 0
            by_place = dict(zip(self.layout.places, columns.values(), strict=True))
            for rows in blocks:
                yield held
                own = filled.slice(stop, stop := stop + len(rows))
                held, header = spliced(header, rows, by_place, own, separator), header[:0]
        yield held[:-1]  # without the line break that reading added

    def write_for_r(self, tables: Iterable[Table], output: Output) -> None:
        """Write bare values, with the file's separator, decimal mark, dates and encoding."""

        def spelt(table: Table) -> Table:
            for j, column in enumerate(self.columns.values(), 2):
                style, coded = column.style, table[j].combine_chunks().dictionary_encode()
                style = style.bare() if isinstance(style, NumberStyle) else style
                texts = style.write(coded.dictionary)
                table = table.set_column(j, table.field(j).name, texts.take(coded.indices))
            return table

        text = table_text(map(spelt, tables), output.separator or self.separator, "NA")
        with open_output(output.path) as stream:
            stream.writelines(self._charset.encode(text))
