"""Put fills into the text that was read, so that every other byte stays as it was."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._table.marked import MarkedTable
from ..._types import Indices, Mask
from ..arrays import TEXT, Array, bytes_of, joined, mask, replaced, strings
from .inference import TextColumn
from .labels import LabelStyle
from .records import Records, cut
from .writing import FORMULA, as_fields, inert

_PADDING = re.compile(r"([ \t\0]*).*?([ \t\0]*.)\Z", re.DOTALL)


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
            coded = table[name].take(which).combine_chunks().dictionary_encode()
            texts = column.style.write(coded.dictionary)
            # A fill is never a live formula, unless the file's own cells are.
            if isinstance(column.style, LabelStyle) and _holds(texts, FORMULA).any():
                is_live = _holds(pc.ascii_ltrim(rows.column(place), '"'), FORMULA).any()
                texts = texts if is_live else inert(texts)
            places = rows.first[which] + place
            fields = as_fields(texts, own, dialect.quote, column.quoted)
            quoted = mask(pc.not_equal(fields, texts).take(coded.indices))
            before, after = _padding(rows.fields.take(places), quoted)
            fills.append((places, joined(before, fields.take(coded.indices), after)))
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


def _holds(texts: Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(texts, pattern))


def _padding(holes: Array, quoted: Mask) -> Iterator[Array]:
    """The holes' blanks, and ends. A quoted fill gets no blanks, as most programs want none."""
    coded = holes.dictionary_encode()
    pads = [_PADDING.findall(hole)[0] for hole in coded.dictionary.to_pylist()]
    picks = np.asarray(coded.indices) + len(pads) * quoted
    pads += [("", after[-1]) for _, after in pads]
    return (strings(pad).take(picks) for pad in zip(*pads, strict=True))


def _body_and_end(fields: Array) -> tuple[Array, Array]:
    return pc.utf8_slice_codeunits(fields, 0, -1), pc.utf8_slice_codeunits(fields, -1)


def _extended(fields: Array, places: Indices, more: Array) -> Array:
    """The fields with more text in some of them, before the sign that ends each."""
    body, end = _body_and_end(fields.take(places))
    return replaced(fields, places, joined(body, more, end))
