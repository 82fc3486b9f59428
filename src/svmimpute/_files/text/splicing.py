"""Put fills into the text that was read, so that every other byte stays as it was."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._table.marked import MarkedTable
from ..._types import Indices
from ..arrays import TEXT, Array, bytes_of, joined, mask, replaced, strings
from .inference import TextColumn
from .labels import LabelStyle
from .records import Records, cut
from .writing import FORMULA, as_fields, inert

_FIELDS_AT_ONCE = 2**20
_PADDING = re.compile(r"([ \t\0]*).*?([ \t\0]*.)\Z", re.DOTALL)


def spliced(
    header: Records, rows: Records, columns: Mapping[int, TextColumn], filled: MarkedTable, to: str
) -> Iterator[bytes]:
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
            if isinstance(column.style, LabelStyle) and _holds(texts, FORMULA).any():
                is_live = _holds(pc.ascii_ltrim(rows.column(place), '"'), FORMULA).any()
                texts = texts if is_live else inert(texts)
            places = rows.first[which] + place
            fields = as_fields(texts, own, dialect.quote, column.quoted)
            fills.append((places, _padded_as(rows.fields.take(places), fields, texts)))
    ends = np.append(header.first, rows.first) + last
    added = [
        pa.concat_arrays([as_fields(strings([name] * len(header)), to, dialect.quote), *flags])
        for name in table.column_names[len(columns) :]
        for flags in [table[name].cast("int8").cast(TEXT).chunks]
    ]
    for start in range(0, len(rows.fields), _FIELDS_AT_ONCE):
        fields, span = rows.fields.slice(start, _FIELDS_AT_ONCE), [start, start + _FIELDS_AT_ONCE]
        here = [(at[s], new[s]) for at, new in fills for s in [slice(*at.searchsorted(span))]]
        if here:
            places, texts = zip(*here, strict=True)
            fields = replaced(fields, np.concatenate(places) - start, pa.concat_arrays(texts))
        if to != own:
            body, end = _body_and_end(fields)
            is_quoted = pc.starts_with(pc.ascii_ltrim(body, " "), dialect.quote or "\n")
            body = pc.if_else(is_quoted, body, as_fields(body, to, dialect.quote))
            fields = joined(body, pc.replace_substring(end, own, to))
        if added:
            part = slice(*ends.searchsorted(span))
            fields = _extended(
                fields, ends[part] - start, joined("", *(a[part] for a in added), by=to)
            )
        yield bytes_of(fields)[0].tobytes()


def _holds(texts: Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(texts, pattern))


def _padded_as(holes: Array, fields: Array, texts: Array) -> Array:
    """The fields with the holes' blanks and ends. Most programs see no quote behind a blank."""
    coded = holes.dictionary_encode()
    pads = [_PADDING.findall(hole)[0] for hole in coded.dictionary.to_pylist()]
    before, after = (strings(pad).take(coded.indices) for pad in zip(*pads, strict=True))
    quoted = joined(fields, _body_and_end(after)[1])
    return pc.if_else(pc.equal(fields, texts), joined(before, fields, after), quoted)


def _body_and_end(fields: Array) -> tuple[Array, Array]:
    return pc.utf8_slice_codeunits(fields, 0, -1), pc.utf8_slice_codeunits(fields, -1)


def _extended(fields: Array, places: Indices, more: Array) -> Array:
    """The fields with more text in some of them, before the sign that ends each."""
    body, end = _body_and_end(fields.take(places))
    return replaced(fields, places, joined(body, more, end))
