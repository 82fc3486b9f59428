"""The records of delimited text, with every byte kept, so that a fill can be spliced in."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ..._types import Indices, Mask
from .. import limits
from ..arrays import TEXT, Array, bytes_of, from_bytes, mask, matching
from ..options import Dialect

# Fixed-width exports pad with NUL.
BLANKS = " \t\0\r\n\x0b\x0c\x85\xa0\u2002\u2003\u2007\u2009\u202f\u3000"


@dataclass(frozen=True, eq=False)
class Records:
    """Some records of a block of text."""

    fields: Array
    """The whole block. Each field has its blanks, its quotes and the sign that ends it."""
    first: Indices
    widths: Indices
    lines: Indices
    dialect: Dialect

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: np.ndarray | slice) -> "Records":
        own = {name: getattr(self, name)[which] for name in ("first", "widths", "lines")}
        return replace(self, **own)

    def column(self, place: int) -> Array:
        """One field of each record; empty, if the record ends first."""
        fields = self.fields.take(pa.array(self.first + place, mask=self.widths <= place))
        return fields.fill_null("")

    def record(self, i: int, most: int = limits.COLUMNS) -> list[str]:
        """The cells of one record, or its first ones."""
        fields = self.fields.slice(self.first[i], min(self.widths[i], most))
        return contents(fields, self.dialect, np.full(len(fields), self.lines[i]))[0].to_pylist()

    def cells(self, place: int) -> Array:
        return contents(self.column(place), self.dialect, self.lines)[0]

    def texts(self, place: int = 0) -> Array:
        """Each record as it is written, from this field on."""
        (signs, edges), starts = bytes_of(self.fields), self.first + np.minimum(place, self.widths)
        bounds = np.append(np.column_stack([starts, self.first + self.widths]), len(self.fields))
        return from_bytes(signs, edges[bounds]).take(np.arange(0, len(bounds) - 1, 2))

    def is_blank_from(self, place: int) -> Mask:
        """For each record, whether it holds nothing from this field on."""
        quote, blanks = re.escape(self.dialect.quote or ""), f"[{BLANKS}]*"
        end = re.escape(f"{self.dialect.separator}\r\n")
        return matching(self.texts(place), f"^({blanks}({quote}{blanks}{quote})?{blanks}[{end}])*$")


def contents(fields: Array, dialect: Dialect, lines: Indices) -> tuple[Array, Mask]:
    """The cells that fields hold, without blanks and quotes, and which of them were quoted."""
    cells, quote = pc.utf8_trim(fields, f"{BLANKS}{dialect.separator}"), dialect.quote or "\n"
    if not (opened := mask(pc.starts_with(cells, quote))).any():
        return cells, opened
    quoted = opened & mask(pc.ends_with(cells, quote)) & (np.asarray(pc.binary_length(cells)) > 1)
    # A stray quote at the start of a cell takes in every line up to the next quote.
    odd = np.flatnonzero(opened & ~quoted)
    for row in odd[matching(cells.take(odd), "[\r\n]")][:1]:
        raise _open_quote(lines[row])
    inner = pc.replace_substring(pc.utf8_slice_codeunits(cells, 1, -1), quote * 2, quote)
    return pc.if_else(quoted, pc.utf8_trim(inner, BLANKS), cells), quoted


def read_records(blocks: Iterable[bytes], dialect: Dialect) -> Iterator[tuple[Records, bool]]:
    """Each block's whole records, and whether it is the last, to which a line break is added."""
    rest, line, blocks = b"", 1, filter(None, blocks)
    for block, following in pairwise(chain([next(blocks, b"")], blocks, [b""])):
        data = rest + block + b"\n" * (not following)
        # A CR at the end may be half of a CRLF.
        records, done, line = cut(data.rstrip(b"\r"), dialect, line)
        if len(rest := data[done:]) > limits.LINE_BYTES:
            raise _too_long(line)
        if rest and not following:
            raise _open_quote(line)
        yield records, not following


def cut(data: bytes, dialect: Dialect, line: int = 1) -> tuple[Records, int, int]:
    """The records that are complete and not empty lines, and the next one's byte and line."""
    separator, signs = str(dialect.separator).encode(), np.frombuffer(data, np.uint8)
    ends = np.flatnonzero((signs == separator[0]) | (signs == ord("\n")) | (signs == ord("\r")))
    breaks = ends[signs[ends] != separator[0]]
    breaks = breaks[(signs[breaks] == ord("\n")) | (signs.take(breaks + 1, mode="clip") != 10)]
    if dialect.quote and dialect.quote.encode() in data:
        ends = _outside_quotes(data, separator, dialect.quote.encode(), ends)
    bounds = np.append(0, np.flatnonzero(signs[ends] != separator[0]) + 1)
    edges = np.append(0, ends[: bounds[-1]] + 1)
    lines, lengths = line + np.searchsorted(breaks, edges[bounds]), np.diff(edges[bounds]) - 1
    records = Records(from_bytes(data, edges), bounds[:-1], np.diff(bounds), lines[:-1], dialect)
    for i in np.flatnonzero((records.widths > limits.COLUMNS) | (lengths > limits.LINE_BYTES)):
        limits.check_columns(records.widths[i], f"Line {lines[i]}")
        raise _too_long(lines[i])
    return records[lengths > 0], int(edges[-1]), int(lines[-1])


def _outside_quotes(data: bytes, separator: bytes, quote: bytes, ends: Indices) -> Indices:
    """Those of the separators and line breaks that end a field.

    Arrow's reader drops quotes, and sees none behind a blank. So it gets only the text's outline,
    with a field on each line, which also lets it take titles and ragged rows.
    """
    outline = bytearray(b"x" * 256)
    outline[0] = outline[9] = outline[32] = 32
    outline[10] = outline[13] = outline[separator[0]] = 10
    outline[quote[0]] = ord('"')
    text = b"".join([data.translate(outline), b"\n"])
    if b' "' in text:
        text = text.replace(b'" ', b'"x').translate(None, b" ")
    block = min(len(text), 2**30)  # Arrow fails on a field that spans more than two
    fields = csv.read_csv(
        pa.BufferReader(text),
        csv.ReadOptions(use_threads=False, block_size=block, column_names=["field"]),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(check_utf8=False, column_types={"field": TEXT}),
    )["field"]
    inside, edges = bytes_of(fields.combine_chunks())
    fields_before = edges[1:].searchsorted(np.flatnonzero(inside == ord("\n")), "right")
    quoted = fields_before + np.arange(len(fields_before))
    return np.delete(ends, quoted[quoted < len(ends)])


def _open_quote(line: int) -> ValueError:
    return ValueError(
        f"Line {line} opens a quote that is not closed at the end of a cell. "
        "Mend the line, or add quote=none if quotes are ordinary text in this file."
    )


def _too_long(line: int) -> ValueError:
    return ValueError(
        f"Line {line} starts a row longer than the limit of {limits.size(limits.LINE_BYTES)}. "
        "Look for a stray quote there, and check that the file has one row a line."
    )
