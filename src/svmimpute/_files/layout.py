"""Find the table in a text: its separator, its header and its rows."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .._table.source import check_unique
from .._types import Mask
from .grid import Grid, split
from .guessing import FIGURE, SEPARATOR_LINE, find_header, find_separator
from .options import Dialect
from .text import Text

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_MOST_FOOTER_LINES = 50


@dataclass(frozen=True, eq=False)
class Layout:
    """The part of a text that is the table."""

    header: Grid
    """One record, or none."""
    rows: Grid
    names: tuple[str, ...]
    places: tuple[int, ...]
    """For each name, the field that holds it."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    """About lines that may have been meant as data, or may be misread."""


def find_table(content: bytes, dialect: Dialect) -> Layout:
    """Tell the header and the rows from titles, spacers and footers."""
    separator = dialect.separator or find_separator(content, dialect.quote)
    records = split(Text(content, separator, dialect.quote))
    records = records[~_is_skipped(records, dialect)]
    is_empty = records.is_blank_from(0)
    if is_empty.all():
        raise ValueError("The file is empty. It needs a line of column names, and rows below it.")

    notes: list[str] = []
    told: list[str] = []
    top = _find_header(records, is_empty, dialect.header_line)
    header = records[max(top, 0) : top + 1]
    if top > 0 and not is_empty[:top].all() and dialect.header_line is None:
        notes.append(
            f"The column names are on line {header.line(0)} (--header-line names another)."
        )
    rows, is_empty = records[top + 1 :], is_empty[top + 1 :]
    titles = _titles(header, rows[~is_empty])
    rows = _without_empty_rows(rows, is_empty, len(titles), dialect, told)
    rows = _without_repeats_of(header, rows, told)
    rows = _without_footer(rows, len(titles), dialect, told)
    rows = _without_ragged_rows(rows, len(titles), dialect, told)
    if not len(rows):
        raise ValueError("The file has column names, but no rows below them.")

    places = [j for j, title in enumerate(titles) if title or _holds_anything(rows, j)]
    names = tuple(titles[j] or f"column {j + 1}" for j in places)
    check_unique(names)
    if len(names) == 1 and dialect.separator is None:
        notes.append("The file has one column. If it should have more, name its --separator.")
    return Layout(header, rows, names, tuple(places), tuple(notes), tuple(told))


def _is_skipped(records: Grid, dialect: Dialect) -> Mask:
    skipped = np.zeros(len(records), bool)
    if SEPARATOR_LINE.match(records.text.data):
        skipped[0] = True
    if dialect.skip_lines:
        lines = records.lines()
        for span in dialect.skip_lines:
            skipped |= (lines >= span.start) & (lines < span.stop)
    return skipped


def _find_header(records: Grid, is_empty: Mask, line: int | None) -> int:
    """The record that holds the column names, or -1."""
    if line is None:
        return find_header(records, is_empty)
    found = np.flatnonzero((records.lines() == line) & ~is_empty)
    if line and not len(found):
        raise ValueError(f"--header-line is {line}, but that line holds no column names.")
    return int(found[0]) if line else -1


def _titles(header: Grid, rows: Grid) -> list[str]:
    """The header's cells, without those that trailing separators make."""
    if not len(header):
        return [""] * Counter(rows.widths.tolist()).most_common(1)[0][0]
    titles = header.record(0)
    while len(titles) > 1 and not titles[-1]:
        if len(rows) and rows[:100].is_blank_from(len(titles) - 1).mean() < 0.5:
            break
        titles.pop()
    return titles


def _holds_anything(rows: Grid, place: int) -> bool:
    cells = rows.column(place)
    return bool((cells.starts < cells.ends).any())


def _leave_out(rows: Grid, which: Mask, told: list[str], why: str) -> Grid:
    if not which.any():
        return rows
    more = f" and {which.sum() - 1:,} more" if which.sum() > 1 else ""
    told.append(
        f"Copied, but not used or filled: line {rows.line(int(which.argmax()))}{more}, {why}."
    )
    return rows[~which]


def _without_empty_rows(
    rows: Grid, is_empty: Mask, width: int, dialect: Dialect, told: list[str]
) -> Grid:
    if width == 1:
        return rows[~is_empty | rows.column(0).quoted]
    is_blank_line = is_empty & (rows.widths < width)
    rows, is_empty = rows[~is_blank_line], is_empty[~is_blank_line]
    if dialect.empty_rows == "fill":
        return rows
    return _leave_out(rows, is_empty, told, "with only empty cells (--empty-rows fill fills them)")


def _without_repeats_of(header: Grid, rows: Grid, told: list[str]) -> Grid:
    """Files that were joined end to end bring their headers with them."""
    if not len(header) or header.widths[0] < 2:
        return rows
    data, start = rows.text.data, int(header.starts[0])
    line = data[start : header.edges[header.first[0] + header.widths[0]]]
    starts = rows.starts
    same = rows.edges[rows.first + rows.widths] - starts == len(line)
    same &= rows.text.bytes[starts] == line[0]
    same[same] = [data.startswith(line, offset) for offset in starts[same].tolist()]
    return _leave_out(rows, same, told, "where the header comes again")


def _without_footer(rows: Grid, width: int, dialect: Dialect, told: list[str]) -> Grid:
    """Leave out a row of totals, and remarks that are not shaped as rows or stand apart."""
    end = len(rows)
    is_footer = np.zeros(len(rows), bool)
    while width > 1 and end > max(1, len(rows) - _MOST_FOOTER_LINES):
        end -= 1
        cells = [cell for cell in rows.record(end) if cell]
        is_short = rows.widths[end] < width and not (cells and _TOTAL.fullmatch(cells[0]))
        if cells and (len(cells) == 1 or is_short) and not FIGURE.fullmatch(cells[0]):
            # One bare word may be all that is left of a row, in a file that was cut short.
            is_prose = len(cells) > 1 or not cells[0].isalnum()
            is_bare = rows.widths[end] == 1 and is_footer[end + 1 :].all()
            stands_apart = _follows_a_gap(rows, end) and (end == 1 or not _follows_a_gap(rows, 1))
            is_footer[end:] |= is_prose and (is_bare or stands_apart)
            continue
        if cells and _TOTAL.fullmatch(cells[0]) and dialect.total_row == "skip":
            column = rows[:end].column(rows.record(end).index(cells[0]))
            if cells[0] not in column.distinct()[1]:
                why = "a row of totals (--total-row use takes it as data)"
                is_total = np.arange(len(rows)) == end
                rows, is_footer = _leave_out(rows, is_total, told, why), is_footer[~is_total]
        break
    return _leave_out(rows, is_footer, told, "a remark below the table")


def _follows_a_gap(rows: Grid, row: int) -> bool:
    last_end = rows.edges[rows.first[row - 1] + rows.widths[row - 1]]
    between = rows.text.data[last_end : rows.edges[rows.first[row]] + 1]
    return len(between.splitlines()) > 1


def _without_ragged_rows(rows: Grid, width: int, dialect: Dialect, told: list[str]) -> Grid:
    too_long, too_short = ~rows.is_blank_from(width), rows.widths < width
    if dialect.ragged_rows == "skip":
        return _leave_out(rows, too_long | too_short, told, "with too many or too few fields")
    ragged = too_long if dialect.ragged_rows == "pad" else too_long | too_short
    for row in np.flatnonzero(ragged)[:1]:
        way_out = (
            "quote any cell that holds the separator"
            if too_long[row]
            else "add --ragged-rows pad if the last cells are holes"
        )
        fields = "1 field" if rows.widths[row] == 1 else f"{rows.widths[row]} fields"
        raise ValueError(
            f"Line {rows.line(row)} has {fields} where the table has {width}, split at "
            f"{rows.text.separator!r}. Either {way_out}, or add --ragged-rows skip to copy such "
            "lines as they are. If the table was misread, give --separator or --header-line."
        )
    # A separator inside a cell pushes a hole off the end of its row, which then looks whole.
    is_wider = rows.widths > max(width, np.median(rows.widths) if len(rows) else 0)
    for row in np.flatnonzero(is_wider)[:1]:
        told.append(
            f"Line {rows.line(row)} has more separators than most, and is read as if they were "
            "spare ones at its end. Check that none of them belongs inside a cell."
        )
    return rows
