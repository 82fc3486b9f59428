"""Put fills into the text that was read, so that every other byte stays as it was."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._table.marked import MarkedTable
from ..._types import Indices, Mask
from ..arrays import TEXT, Array, bytes_of, joined, mask, matching, replaced, strings
from .inference import TextColumn
from .labels import LabelStyle
from .records import Records, cut
from .writing import FORMULA, as_fields, inert

_HOLE = r"(?s)^(?P<before>[ \t\0]*).*?(?P<after>[ \t\0]*)(?P<end>.)$"


def spliced(
    header: Records, rows: Records, columns: Mapping[int, TextColumn], filled: MarkedTable, to: str
) -> bytes:
    """A block with its fills, any columns added after its own, and `to` as its separator."""
    dialect, table, last = rows.dialect, filled.table, max(columns)
    if (lacking := (last + 1 - rows.widths).clip(0)).any():
        padding = pc.binary_repeat(strings([dialect.separator])[0], lacking)
        text = bytes_of(_extended(rows.fields, rows.first + rows.widths - 1, padding))[0].tobytes()
        fields, first = cut(text, dialect)[0].fields, rows.first + np.cumsum(lacking) - lacking
        rows = replace(rows, fields=fields, first=first, widths=rows.widths + lacking)
    fills, own = [], str(dialect.separator)
    for name, (place, column) in zip(table.column_names, columns.items(), strict=False):
        if len(which := filled.filled.get(name, np.empty(0, int))):
            texts = column.style.write(table[name].take(which).combine_chunks())
            # A fill is never a live formula, unless the file's own cells are.
            if isinstance(column.style, LabelStyle) and matching(texts, FORMULA).any():
                is_live = matching(pc.ascii_ltrim(rows.column(place), '"'), FORMULA).any()
                texts = texts if is_live else inert(texts)
            places = rows.first[which] + place
            fields = as_fields(texts, own, dialect.quote, column.quoted)
            quoted = mask(pc.not_equal(fields, texts))
            fills.append((places, _in_place_of(rows.fields.take(places), fields, quoted)))
    fields = rows.fields
    if fills:
        spots, written = zip(*fills, strict=True)
        fields = replaced(fields, np.concatenate(spots), pa.concat_arrays(written))
    if to != own:
        body, end = _body_and_end(fields)
        is_quoted = pc.starts_with(pc.ascii_ltrim(body, " "), dialect.quote or "\n")
        body = pc.if_else(is_quoted, body, as_fields(body, to, dialect.quote))
        fields = joined(body, pc.replace_substring(end, own, to))
    if added := table.column_names[len(columns) :]:
        titles = (as_fields(strings([name] * len(header)), to, dialect.quote) for name in added)
        flags = (table[name].combine_chunks().cast("int8").cast(TEXT) for name in added)
        more = joined("", *map(pa.concat_arrays, zip(titles, flags, strict=True)), by=to)
        fields = _extended(fields, np.append(header.first, rows.first) + last, more)
    return bytes_of(fields)[0].tobytes()


def _in_place_of(holes: Array, fields: Array, quoted: Mask) -> Array:
    """The fields with the holes' blanks and ends. Most programs want no blanks round quotes."""
    coded = holes.dictionary_encode()
    before, after, end = pc.extract_regex(coded.dictionary, _HOLE).take(coded.indices).flatten()
    return joined(pc.if_else(quoted, "", before), fields, pc.if_else(quoted, "", after), end)


def _body_and_end(fields: Array) -> tuple[Array, Array]:
    return pc.utf8_slice_codeunits(fields, 0, -1), pc.utf8_slice_codeunits(fields, -1)


def _extended(fields: Array, places: Indices, more: Array) -> Array:
    """The fields with more text in some of them, before the sign that ends each."""
    body, end = _body_and_end(fields.take(places))
    return replaced(fields, places, joined(body, more, end))
