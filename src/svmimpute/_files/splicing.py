"""Put fills into the text that was read, so that every other byte stays as it was."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table.plain import Labels, PlainTable
from .._types import Mask
from .columns import TextColumn, Values
from .grid import Grid
from .layout import Layout
from .text import Offsets

_CELLS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class _Edits:
    """Spans of the text, and what takes their place."""

    starts: Offsets
    ends: Offsets
    texts: list[str]


class Splicer:
    """Gives a file's text with its holes filled, as blocks of UTF-8."""

    def __init__(self, layout: Layout, columns: list[TextColumn]) -> None:
        self._layout, self._columns, self._text = layout, columns, layout.rows.text

    def filled_text(self, filled: PlainTable) -> Iterator[bytes]:
        """The text as it was read, but for the fills and any columns added after its own."""
        header, done = self._layout.header, 0
        if len(header):
            done = int(self._row_ends(header)[0])
            yield self._text.data[:done] + self._added_names(filled).encode()
        for part, rows in self._parts():
            end = int(self._row_ends(rows)[-1])
            yield self._splice(done, end, self._edits(filled, part, rows))
            done = end
        yield self._text.data[done : self._text.size]

    def long_text(self, tables: Iterable[PlainTable]) -> Iterator[bytes]:
        """The tables below one another, with mice's `.imp` and `.id` in front."""
        separator, newline = self._text.separator, self._newline()
        # R takes an empty text cell for a level, so holes are spelt out unless NA is a value.
        holes = [
            "" if isinstance(values, Labels) and "NA" in values.levels else "NA"
            for values in (column.values for column in self._columns)
        ]
        for number, filled in enumerate(tables):
            if number == 0:
                titles = dict(zip(self._layout.places, self._layout.names, strict=True))
                names = [".imp", ".id", *(titles.get(j, "") for j in range(max(titles) + 1))]
                line = separator.join(map(self._text.field, names)) + self._added_names(filled)
                yield line.encode()
            for part, rows in self._parts():
                starts, ends = rows.starts, self._row_ends(rows)
                ids = range(part.start + 1, part.start + len(rows) + 1)
                # Whatever lies between two rows gives way to the next one's labels.
                labels = [f"{newline}{number}{separator}{row}{separator}" for row in ids]
                edits = [_Edits(np.concatenate([starts[:1], ends[:-1]]), starts, labels)]
                edits += self._edits(filled, part, rows, holes)
                yield self._splice(int(starts[0]), int(ends[-1]), edits)
        yield newline.encode()

    def _parts(self) -> Iterator[tuple[slice, Grid]]:
        step = max(1000, _CELLS_AT_ONCE // len(self._columns))
        for start in range(0, len(self._layout.rows), step):
            yield slice(start, start + step), self._layout.rows[start : start + step]

    def _row_ends(self, rows: Grid) -> Offsets:
        return rows.spans(self._layout.places[-1])[1]

    def _newline(self) -> str:
        first = self._layout.header if len(self._layout.header) else self._layout.rows
        end = self._text.data[first.edges[first.first[0] + first.widths[0]] :][:2].decode("latin-1")
        return end if end == "\r\n" else end[0]

    def _added_names(self, filled: PlainTable) -> str:
        added = filled.names[len(self._columns) :]
        return "".join(self._text.separator + self._text.field(name) for name in added)

    def _edits(
        self, filled: PlainTable, part: slice, rows: Grid, holes: Sequence[str] = ()
    ) -> list[_Edits]:
        """From left to right: the fills, each column's marker for holes left, and added columns."""
        edits, separator, previous = [], self._text.separator, 0
        for j, (place, column) in enumerate(zip(self._layout.places, self._columns, strict=True)):
            if len(short := rows[rows.widths <= place]):
                ends = short.spans(place)[1]
                lacking = place + 1 - np.maximum(short.widths, previous + 1)
                edits.append(_Edits(ends, ends, [separator * n for n in lacking.tolist()]))
            previous = place
            values = _take(filled.columns[j], part)
            changed = np.flatnonzero(_differs(_take(column.values, part), values))
            if len(changed):
                edits.append(
                    self._fills(column, _take(values, changed), *rows[changed].spans(place))
                )
            if holes:
                left = rows[column.holes[part] & _is_empty(values)]
                edits.append(_Edits(*left.spans(place), [holes[j]] * len(left)))
        ends = self._row_ends(rows)
        for flags in filled.columns[len(self._columns) :]:
            marks = [f"{separator}{int(flag)}" for flag in _take(flags, part).tolist()]
            edits.append(_Edits(ends, ends, marks))
        return edits

    def _fills(self, column: TextColumn, values: Any, starts: Offsets, ends: Offsets) -> _Edits:
        texts = column.style.write(values)
        inner = self._text.trimmed(starts, ends)
        if not (column.quoted or self._text.needs_quotes("".join(texts))):
            return _Edits(*inner, texts)
        fields = {text: self._text.field(text, column.quoted) for text in set(texts)}
        # Most programs see a quote only at the very start of a field, so no blank is kept before.
        is_bare = np.array([fields[text] == text for text in texts])
        starts, ends = np.where(is_bare, inner, (starts, ends))
        return _Edits(starts, ends, [fields[text] for text in texts])

    def _splice(self, start: int, end: int, edits: list[_Edits]) -> bytes:
        data = self._text.data
        if not edits:
            return data[start:end]
        starts = np.concatenate([edit.starts for edit in edits])
        ends = np.concatenate([edit.ends for edit in edits])
        texts = [text for edit in edits for text in edit.texts]
        order = np.lexsort((ends, starts))
        kept = zip([start, *ends[order].tolist()], [*starts[order].tolist(), end], strict=True)
        pieces = [b""] * (2 * len(texts) + 1)
        pieces[::2] = [data[left:right] for left, right in kept]
        pieces[1::2] = [texts[i].encode() for i in order.tolist()]
        return b"".join(pieces)


def _take(values: Values, rows: slice | np.ndarray) -> Any:
    return Labels(values.codes[rows], values.levels) if isinstance(values, Labels) else values[rows]


def _is_empty(values: Values) -> Mask:
    if isinstance(values, Labels):
        return values.codes < 0
    return np.ma.getmaskarray(values) | np.isnan(np.asarray(values))


def _differs(before: Values, after: Values) -> Mask:
    """The cells that were given a value: holes, and cells that held a missing-value code."""
    present = ~_is_empty(after)
    if _is_empty(before).all():
        return present
    old, new = (v.codes if isinstance(v, Labels) else np.asarray(v) for v in (before, after))
    return present & (_is_empty(before) | (old != new))
