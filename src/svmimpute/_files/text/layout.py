"""Find the table in a text: its header, and which of the records below it are rows."""

import re

import numpy as np
import pyarrow.compute as pc

from ..._table.source import check_unique
from ..._types import Mask
from ..arrays import mask
from .guessing import FIGURE, SEPARATOR_LINE, find_header
from .records import Records, contents

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_MOST_FOOTER_LINES = 50


class Layout:
    """The header that the first block of a text holds, and the rows of any block."""

    def __init__(self, records: Records, is_last: bool, is_guessed: bool = False) -> None:
        self.dialect, self.notes, self.doubts = records.dialect, list[str](), list[str]()
        self.left_out: dict[str, dict[int, int]] = {}
        """By warning, the first line and the number of lines in each block that it is about."""
        is_declared = SEPARATOR_LINE.match("".join(records[:1].texts().to_pylist()))
        records = self._without_skipped(records[bool(is_declared) :])
        is_empty = records.is_blank_from(0)
        if is_empty.all():
            raise ValueError("The file is empty. It needs a line of names, and rows below it.")
        top = _find_header(records, is_empty, self.dialect.header_line)
        self.header = header = records[max(top, 0) : top + 1]
        self._top = records.lines[top] if top >= 0 else records.lines[0] - 1
        if top > 0 and not is_empty[:top].all() and self.dialect.header_line is None:
            self.notes.append(f"The names are on line {self._top} (header_line= names another).")
        self.titles = _titles(header, records[top + 1 :][~is_empty[top + 1 :]])
        self._header_text = pc.ascii_trim(header.texts(), "\r\n")
        rows = self.rows(records, is_last)
        if not len(rows):
            raise ValueError("The file has column names, but no rows below them.")
        self.places = [j for j, t in enumerate(self.titles) if t or any(rows.cells(j).tolist())]
        self.names = [self.titles[j] or f"column {j + 1}" for j in self.places]
        check_unique(self.names)
        if len(self.names) == 1 and is_guessed:
            self._check_one_column(rows[:100].cells(0).to_pylist())

    def _check_one_column(self, cells: list[str]) -> None:
        width = len(self.names[0].split())
        alike = sum(len(cell.split()) == width or "  " in cell for cell in cells)
        if width > 1 and 2 * alike > len(cells):
            raise ValueError(
                "The file is fixed-width or space-separated text. Add separator=space if one space "
                "parts its columns, or save it as CSV. If it has one column, add separator=comma."
            )
        self.doubts.append("The file has one column. If it should have more, give separator=.")

    def warnings(self) -> list[str]:
        """About lines that may have been meant as data, or may be misread."""
        more = {why: sum(found.values()) - 1 for why, found in self.left_out.items()}
        return self.doubts + [
            why.format(f"{min(found)}" + f" and {more[why]:,} more" * bool(more[why]))
            for why, found in self.left_out.items()
        ]

    def rows(self, records: Records, is_last: bool) -> Records:
        """Tell the rows of a block from titles, spacers and footers."""
        rows = self._without_skipped(records[records.lines > self._top])
        rows = self._without_repeated_headers(self._without_empty_rows(rows))
        return self._without_ragged_rows(self._without_footer(rows) if is_last else rows)

    def _without_skipped(self, records: Records) -> Records:
        for span in self.dialect.skip_lines:
            records = records[(records.lines < span.start) | (records.lines >= span.stop)]
        return records

    def _tell(self, lines: np.ndarray, warning: str) -> None:
        if len(lines):
            self.left_out.setdefault(warning, {})[lines[0]] = len(lines)

    def _leave_out(self, rows: Records, which: Mask, why: str) -> Records:
        self._tell(rows.lines[which], f"Copied, but not used or filled: line {{}}, {why}.")
        return rows[~which]

    def _without_empty_rows(self, rows: Records) -> Records:
        is_empty = rows.is_blank_from(0)
        if len(self.titles) == 1:
            return rows[~is_empty | contents(rows.column(0), self.dialect, rows.lines)[1]]
        is_blank_line = is_empty & (rows.widths < len(self.titles))
        is_empty = is_empty[~is_blank_line] & (self.dialect.empty_rows == "skip")
        why = "with only empty cells (empty_rows=fill fills them)"
        return self._leave_out(rows[~is_blank_line], is_empty, why)

    def _without_repeated_headers(self, rows: Records) -> Records:
        """Files that were joined end to end bring their headers with them."""
        same = mask(pc.is_in(pc.ascii_trim(rows.texts(), "\r\n"), self._header_text))
        return self._leave_out(rows, same & (rows.widths > 1), "where the header comes again")

    def _without_footer(self, rows: Records) -> Records:
        """Leave out a row of totals, and remarks that are not shaped as rows or stand apart."""
        end, width, is_footer = len(rows), len(self.titles), np.zeros(len(rows), bool)
        while width > 1 and end > max(1, len(rows) - _MOST_FOOTER_LINES):
            end -= 1
            cells = [cell for cell in rows.record(end) if cell]
            is_total = bool(cells and _TOTAL.fullmatch(cells[0]))
            is_short = not is_total and (len(cells) == 1 or rows.widths[end] < width)
            if cells and is_short and not FIGURE.fullmatch(cells[0]):
                # One bare word may be all that is left of a row, in a file that was cut short.
                is_prose = len(cells) > 1 or not cells[0].isalnum()
                is_bare = rows.widths[end] == 1 and is_footer[end + 1 :].all()
                apart = _follows_a_gap(rows, end) and (end == 1 or not _follows_a_gap(rows, 1))
                is_footer[end:] |= is_prose and (is_bare or apart)
                continue
            if is_total and self.dialect.total_row == "skip":
                above = rows[:end].cells(rows.record(end).index(cells[0]))
                if cells[0] not in above.to_pylist():
                    why = "a row of totals (total_row=use takes it as data)"
                    rows = self._leave_out(rows, np.arange(len(rows)) == end, why)
                    is_footer = np.delete(is_footer, end)
            break
        return self._leave_out(rows, is_footer, "a remark below the table")

    def _without_ragged_rows(self, rows: Records) -> Records:
        width, ragged = len(self.titles), self.dialect.ragged_rows
        too_long, too_short = rows.widths > width, (rows.widths < width) & (ragged != "pad")
        too_long[too_long] = ~rows[too_long].is_blank_from(width)
        if ragged == "skip":
            return self._leave_out(rows, too_long | too_short, "with too many or too few fields")
        for row in np.flatnonzero(too_long | too_short)[:1]:
            way_out = (
                "quote any cell that holds the separator"
                if too_long[row]
                else "add ragged_rows=pad if the last cells are holes"
            )
            fields = "1 field" if rows.widths[row] == 1 else f"{rows.widths[row]} fields"
            raise ValueError(
                f"Line {rows.lines[row]} has {fields} where the table has {width}, split at "
                f"{self.dialect.separator!r}. Either {way_out}, or add ragged_rows=skip to copy "
                "such lines as they are. If the table was misread, give separator= or header_line=."
            )
        # A separator inside a cell pushes a hole off the end of its row, which then looks whole.
        self._tell(
            rows.lines[rows.widths > max(width, np.median(rows.widths) if len(rows) else 0)],
            "Line {} has more separators than most, and is read as if they were spare ones at its "
            "end. Check that none of them belongs inside a cell.",
        )
        return rows


def _find_header(records: Records, is_empty: Mask, line: int | None) -> int:
    """The record that holds the column names, or -1."""
    if line is None:
        return find_header(records, is_empty)
    found = np.flatnonzero((records.lines == line) & ~is_empty)
    if line and not len(found):
        raise ValueError(f"header_line= is {line}, but that line holds no column names.")
    return int(found[0]) if line else -1


def _titles(header: Records, rows: Records) -> list[str]:
    """The header's cells, without those that trailing separators make."""
    if not len(header):
        return [""] * int(np.bincount(rows.widths).argmax())
    titles = header.record(0)
    while len(titles) > 1 and not titles[-1]:
        if len(rows) and rows[:100].is_blank_from(len(titles) - 1).mean() < 0.5:
            break
        titles.pop()
    return titles


def _follows_a_gap(rows: Records, row: int) -> bool:
    above = rows[row - 1 : row].texts()[0].as_py()
    return rows.lines[row] > rows.lines[row - 1] + len(above.encode().splitlines())
