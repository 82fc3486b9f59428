"""Find the table in a text: its separator, its header and its rows."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .cells import Text
from .grid import Grid, split
from .options import Dialect

# Where two fit equally well the earlier wins: cells hold commas more often than tabs.
_SEPARATORS = "\t;|,"
_SEPARATOR_LINE = re.compile(rb'"?sep=([,;|\t])"?[\r\n]', re.IGNORECASE)
_SAMPLE = re.compile(rb"(?:[^\r\n]*[\r\n]*){0,200}")
_SAMPLE_BYTES = 2**20
_SAMPLE_RECORDS = 100
_FIGURE = re.compile(r"[-+(€$£ ]*\d[-\d.,:/ ]*(?:[eE][-+]?\d+)?[%)€ ]*")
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


def find_table(content: bytes, dialect: Dialect) -> Layout:
    """Tell the header and the rows from titles, spacers and footers."""
    separator = dialect.separator or _find_separator(content, dialect)
    records = split(Text(content, separator, dialect.quote))
    records = records[~_is_skipped(records, dialect)]
    is_empty = records.is_blank_from(0)
    if is_empty.all():
        raise ValueError("The file is empty. It needs a line of column names, and rows below it.")

    notes: list[str] = []
    top = _find_header(records, is_empty, dialect.header_line)
    header = records[max(top, 0) : top + 1]
    if top > 0 and not is_empty[:top].all() and dialect.header_line is None:
        notes.append(
            f"The column names are on line {header.line(0)} (--header-line names another)."
        )
    rows, is_empty = records[top + 1 :], is_empty[top + 1 :]
    titles = _titles(header, rows[~is_empty])
    rows = _without_empty_rows(rows, is_empty, len(titles), dialect, notes)
    rows = _without_repeats_of(header, rows, notes)
    rows = _without_footer(rows, len(titles), dialect, notes)
    rows = _without_ragged_rows(rows, len(titles), dialect, notes)
    if not len(rows):
        raise ValueError("The file has column names, but no rows below them.")

    places = [j for j, title in enumerate(titles) if title or _holds_anything(rows, j)]
    names = tuple(titles[j] or f"column {j + 1}" for j in places)
    if len(names) == 1 and dialect.separator is None:
        notes.append("The file has one column. If it should have more, name its --separator.")
    return Layout(header, rows, names, tuple(places), tuple(notes))


def _find_separator(content: bytes, dialect: Dialect) -> str:
    if declared := _SEPARATOR_LINE.match(content):
        return declared[1].decode()
    lines = _SAMPLE.match(content, 0, _SAMPLE_BYTES)
    sample = lines[0] if lines else b""
    fits = {
        separator: _fit(split(Text(sample, separator, dialect.quote), is_sample=True))
        for separator in _SEPARATORS
        if separator.encode() in sample
    }
    best = max(fits, key=fits.__getitem__, default=",")
    return best if fits.get(best) else ","


def _fit(records: Grid) -> float:
    """How many records have the usual width, less those whose cells hold other separators."""
    widths = records.widths[records.widths > 1]
    if not len(widths):
        return 0.0
    fit = 0.0
    for record in np.flatnonzero(records.widths == Counter(widths.tolist()).most_common(1)[0][0]):
        cells = records[record : record + 1]
        texts = cells.record(0, most=30)
        others = sum(
            any(sign in text for sign in _SEPARATORS) and not _FIGURE.fullmatch(text)
            for text in texts
        )
        fit += 1 - 0.9 * others / len(texts)
    return fit


def _is_skipped(records: Grid, dialect: Dialect) -> NDArray[np.bool_]:
    skipped = np.zeros(len(records), bool)
    if _SEPARATOR_LINE.match(records.text.data):
        skipped[0] = True
    if dialect.skip_lines:
        lines = np.searchsorted(records.text.line_starts, records.starts, side="right")
        for span in dialect.skip_lines:
            skipped |= (lines >= span.start) & (lines < span.stop)
    return skipped


def _find_header(records: Grid, is_empty: NDArray[np.bool_], line: int | None) -> int:
    """The record that holds the column names, or -1."""
    if line == 0:
        return -1
    if line is not None:
        lines = np.searchsorted(records.text.line_starts, records.starts, side="right")
        found = np.flatnonzero((lines == line) & ~is_empty)
        if not len(found):
            raise ValueError(f"--header-line is {line}, but that line holds no column names.")
        return int(found[0])

    sample = np.flatnonzero(~is_empty)[:_SAMPLE_RECORDS]
    cells = [records.record(record, most=200) for record in sample]
    filled = [{j for j, cell in enumerate(row) if cell} for row in cells]
    # Titles come first and footers last, so the middle shows which columns are in use.
    middle = filled[len(filled) // 2 : len(filled) - len(filled) // 8]
    in_use = set().union(*middle)
    usual = sorted(map(len, middle))[len(middle) // 2]
    top = next(i for i, row in enumerate(filled) if 2 * len(row) > usual)
    for i in range(top + 1, len(cells) - 1):
        if _looks_like_data(cells[i], cells[i + 1 :]):
            break
        # Group names, or a title with a comma in it, leave columns unnamed that a later line names.
        if len(filled[i] & in_use - {0}) > len(filled[top] & in_use - {0}):
            top = i
    if not _looks_like_data(cells[top], cells[top + 1 :], least_share=0.5):
        return int(sample[top])
    if _are_numbered_names(cells[top]):
        return int(sample[top])
    raise ValueError(
        f"Line {records.line(sample[top])} looks like data, and no line above it names all its "
        "columns. Give the line of the column names with --header-line, or --header-line 0 if "
        "there is none; if the fields are cut wrongly, name the --separator."
    )


def _looks_like_data(row: list[str], later: list[list[str]], least_share: float = 0.0) -> bool:
    """Whether more than a share of the cells are figures, or come again further down."""
    others = [other for other in later if other != row]
    signs = [
        bool(_FIGURE.fullmatch(cell)) or any(other[j : j + 1] == [cell] for other in others)
        for j, cell in enumerate(row)
        if cell
    ]
    return sum(signs) > least_share * len(signs)


def _are_numbered_names(row: list[str]) -> bool:
    """Whether the figures run in order, as years, wavelengths and column numbers do."""
    figures = [cell for cell in row if _FIGURE.fullmatch(cell)]
    order = [(len(figure.split(".")[0]), figure) for figure in figures]
    alike = len({re.sub(r"\d+", "0", figure) for figure in figures}) == 1
    distinct = sorted(set(order))
    in_order = order == distinct or (order == distinct[::-1] and len(order) > 2)
    return len(figures) > 1 and alike and in_order and all(row[1:-1])


def _titles(header: Grid, rows: Grid) -> list[str]:
    """The header's cells, without those that trailing separators make."""
    if not len(header):
        return [""] * Counter(rows.widths.tolist()).most_common(1)[0][0]
    titles = header.record(0)
    while len(titles) > 1 and not titles[-1]:
        if len(rows) and rows[:_SAMPLE_RECORDS].is_blank_from(len(titles) - 1).mean() < 0.5:
            break
        titles.pop()
    return titles


def _holds_anything(rows: Grid, place: int) -> bool:
    cells = rows.column(place)
    return bool((cells.starts < cells.ends).any())


def _leave_out(rows: Grid, which: NDArray[np.bool_], notes: list[str], why: str) -> Grid:
    if not which.any():
        return rows
    more = f" and {which.sum() - 1:,} more" if which.sum() > 1 else ""
    notes.append(
        f"Copied, but not used or filled: line {rows.line(int(which.argmax()))}{more}, {why}."
    )
    return rows[~which]


def _without_empty_rows(
    rows: Grid, is_empty: NDArray[np.bool_], width: int, dialect: Dialect, notes: list[str]
) -> Grid:
    if width == 1:
        return rows[~is_empty | rows.column(0).quoted]
    is_blank_line = is_empty & (rows.widths < width)
    rows, is_empty = rows[~is_blank_line], is_empty[~is_blank_line]
    if dialect.empty_rows == "fill":
        return rows
    return _leave_out(rows, is_empty, notes, "with only empty cells (--empty-rows fill fills them)")


def _without_repeats_of(header: Grid, rows: Grid, notes: list[str]) -> Grid:
    """Files that were joined end to end bring their headers with them."""
    if not len(header) or header.widths[0] < 2:
        return rows
    data, start = rows.text.data, int(header.starts[0])
    line = data[start : header.edges[header.first[0] + header.widths[0]]]
    starts = rows.starts
    same = rows.edges[rows.first + rows.widths] - starts == len(line)
    same &= rows.text.bytes[starts] == line[0]
    same[same] = [data.startswith(line, offset) for offset in starts[same].tolist()]
    return _leave_out(rows, same, notes, "where the header comes again")


def _without_footer(rows: Grid, width: int, dialect: Dialect, notes: list[str]) -> Grid:
    """Leave out a row of totals, and remarks that are not shaped as rows or stand apart."""
    end = len(rows)
    is_footer = np.zeros(len(rows), bool)
    while width > 1 and end > max(1, len(rows) - _MOST_FOOTER_LINES):
        end -= 1
        cells = [cell for cell in rows.record(end) if cell]
        if len(cells) == 1 and not _FIGURE.fullmatch(cells[0]):
            is_bare = rows.widths[end] == 1 and (is_footer[end + 1 :].all())
            if is_bare or _follows_a_gap(rows, end):
                is_footer[end:] = True
            continue
        if cells and _TOTAL.fullmatch(cells[0]) and dialect.total_row == "skip":
            column = rows[:end].column(rows.record(end).index(cells[0]))
            if cells[0] not in column.distinct()[1]:
                why = "a row of totals (--total-row use takes it as data)"
                is_total = np.arange(len(rows)) == end
                rows, is_footer = _leave_out(rows, is_total, notes, why), is_footer[~is_total]
        break
    return _leave_out(rows, is_footer, notes, "a remark below the table")


def _follows_a_gap(rows: Grid, row: int) -> bool:
    last_end = rows.edges[rows.first[row - 1] + rows.widths[row - 1]]
    between = rows.text.data[last_end : rows.edges[rows.first[row]] + 1]
    return len(between.splitlines()) > 1


def _without_ragged_rows(rows: Grid, width: int, dialect: Dialect, notes: list[str]) -> Grid:
    too_long, too_short = ~rows.is_blank_from(width), rows.widths < width
    if dialect.ragged_rows == "skip":
        return _leave_out(rows, too_long | too_short, notes, "with too many or too few fields")
    ragged = too_long if dialect.ragged_rows == "pad" else too_long | too_short
    for row in np.flatnonzero(ragged)[:1]:
        way_out = (
            "quote any cell that holds the separator"
            if too_long[row]
            else "add --ragged-rows pad if the last cells are holes"
        )
        raise ValueError(
            f"Line {rows.line(row)} has {rows.widths[row]} fields where the table has {width}, "
            f"split at {rows.text.separator!r}. Either {way_out}, or add --ragged-rows skip to "
            "copy such lines as they are. If the table was misread, give --separator or --header-line."
        )
    return rows
