"""Where the records and fields of delimited text lie.

The rules are those of Python's `csv` module. That module gives strings and no offsets, and offsets
are what lets a fill be spliced in while every other byte stays.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Mask
from . import limits
from .text import Offsets, Text, TextCells

_BLOCK = 2**18
_BREAK = re.compile(rb"[\r\n]")


@dataclass(frozen=True, eq=False)
class Grid:
    """Records of a text. Field k lies between `edges[k]` and `edges[k + 1]`, both left out."""

    text: Text
    edges: Offsets
    first: Offsets
    """For each record, its first field."""
    widths: Offsets
    """For each record, its number of fields."""

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: np.ndarray | slice) -> "Grid":
        return Grid(self.text, self.edges, self.first[which], self.widths[which])

    @property
    def starts(self) -> Offsets:
        """Where each record starts."""
        return self.edges[self.first] + 1

    def line(self, record: int) -> int:
        """The line on which a record starts."""
        return self.text.line_of(int(self.edges[self.first[record]]) + 1)

    def lines(self) -> Offsets:
        """The line on which each record starts."""
        return np.searchsorted(self.text.line_starts, self.starts, side="right")

    def spans(self, column: int) -> tuple[Offsets, Offsets]:
        """One field of each record, with its blanks and quotes; empty, if the record ends first."""
        if column < self.widths.min(initial=column + 1):
            before, ends = (self.edges[k:].take(self.first) for k in (column, column + 1))
            return before + 1, ends
        ends = self.edges[self.first + np.minimum(column + 1, self.widths)]
        before = self.edges[self.first + np.minimum(column, self.widths)]
        return np.minimum(before + 1, ends), ends

    def column(self, column: int) -> TextCells:
        """One cell of each record."""
        cells = self.text.cells(*self.spans(column))
        if self.text.quote and self.text.has_quotes:
            # A stray quote at the start of a cell takes in every line up to the next quote.
            odd = cells[(self.text.bytes[cells.starts] == ord(self.text.quote)) & ~cells.quoted]
            for cell, string in enumerate(odd.strings()):
                if "\n" in string or "\r" in string:
                    raise _open_quote(odd.line(cell))
        return cells

    def row(self, record: int, most: int = limits.COLUMNS) -> TextCells:
        """The cells of one record, or its first ones."""
        edges = self.edges[self.first[record] :][: min(self.widths[record], most) + 1]
        return self.text.cells(edges[:-1] + 1, edges[1:])

    def record(self, record: int, most: int = limits.COLUMNS) -> list[str]:
        """The same as strings."""
        return [cell.strip() for cell in self.row(record, most).strings()]

    def is_blank_from(self, column: int) -> Mask:
        """For each record, whether it holds nothing from this column on."""
        blank = np.ones(len(self), bool)
        undecided = np.flatnonzero(self.widths > column)
        first, widths = self.first[undecided], self.widths[undecided]
        # Spreadsheets may write thousands of bare separators, which need no look at each cell.
        length = self.edges[first + widths] - self.edges[first + column]
        undecided = undecided[length > widths - column]
        while len(undecided):
            cells = self[undecided].column(column)
            blank[undecided] = cells.starts == cells.ends
            column += 1
            undecided = undecided[blank[undecided] & (self.widths[undecided] > column)]
        return blank


def split(text: Text, *, is_sample: bool = False) -> Grid:
    """Find the records, leaving out empty lines. A sample may end inside quotes, or be too wide."""
    edges, last_fields = [np.array([-1])], [np.array([0])]
    n_fields = 0
    for ends in _field_ends(text):
        last = np.flatnonzero(text.bytes[ends] != ord(text.separator)) + 1
        if not is_sample:
            _check_widths(text, np.diff(last, prepend=0), ends[last - 1])
        edges.append(ends)
        last_fields.append(last + n_fields)
        n_fields += len(ends)
    bounds = np.concatenate(last_fields)
    grid = Grid(text, np.concatenate(edges), bounds[:-1], np.diff(bounds))
    record_edges = grid.edges[bounds]
    lengths = np.diff(record_edges) - 1
    if not is_sample:
        if record_edges[-1] != text.size:
            raise _open_quote(text.line_of(grid.edges[-1] + 1))
        _check_widths(text, grid.widths, record_edges[1:])
        _check_lengths(grid, lengths)
    return grid[lengths > 0]


def _field_ends(text: Text) -> Iterator[Offsets]:
    """The separators and line breaks outside quotes, some lines at a time."""
    start, inside = 0, False
    while start <= text.size:
        line_end = _BREAK.search(text.data, min(start + _BLOCK, text.size))
        assert line_end, "the text ends with a line break"
        block = text.bytes[start : line_end.end()]
        ends = start + np.flatnonzero(_ends_field(block, text))
        if text.quote and text.has_quotes:
            quotes = start + np.flatnonzero(block == ord(text.quote))
            turns, states = _quoted_stretches(text, quotes, start, inside)
            ends = ends[~states[np.searchsorted(turns, ends)]]
            inside = bool(states[-1])
        yield ends
        start = line_end.end()


def _ends_field(signs: NDArray[np.uint8], text: Text) -> Mask:
    return (signs == ord(text.separator)) | (signs == ord("\n")) | (signs == ord("\r"))


def _quoted_stretches(
    text: Text, quotes: Offsets, start: int, inside: bool
) -> tuple[Offsets, Mask]:
    """The places where quoting may turn, and whether it is on before the first and after each.

    An even run of quotes changes nothing. An odd run at the start of a field turns quoting on if it
    was off, and off if it was on. Any other odd run leaves it off: it closes a field, or it is
    ordinary text, as in `5" nail`.
    """
    runs = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    turns = quotes[runs[np.diff(runs, append=len(quotes)) % 2 == 1]]
    before = text.past_blanks(turns, np.concatenate([[start], turns])[:-1], -1)
    starts_field = (before == 0) | _ends_field(text.bytes[before - 1], text)
    flips = np.cumsum(starts_field) + inside
    flips_when_last_off = np.maximum.accumulate(np.where(starts_field, 0, flips))
    return turns, np.concatenate([[inside], (flips - flips_when_last_off) % 2 == 1])


def _open_quote(line: int) -> ValueError:
    return ValueError(
        f"Line {line} opens a quote that is not closed at the end of a cell. "
        "Mend the line, or add --quote none if quotes are ordinary text in this file."
    )


def _check_widths(text: Text, widths: Offsets, ends: Offsets) -> None:
    for record in np.flatnonzero(widths > limits.COLUMNS)[:1]:
        limits.check_columns(widths[record], f"Line {text.line_of(ends[record])}")


def _check_lengths(grid: Grid, lengths: Offsets) -> None:
    for record in np.flatnonzero(lengths > limits.FIELD_BYTES).tolist():
        edges = grid.edges[grid.first[record] :][: grid.widths[record] + 1]
        for what, length, limit in [
            ("a field", np.diff(edges).max() - 1, limits.FIELD_BYTES),
            ("a row", lengths[record], limits.LINE_BYTES),
        ]:
            if length > limit:
                raise ValueError(
                    f"Line {grid.line(record)} starts {what} longer than the limit of "
                    f"{limits.size(limit)}. Look for a stray quote there, or drop that column."
                )
