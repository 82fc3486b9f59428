"""Guess the separator and the header from the first lines of a text."""

import re

import numpy as np

from ..._types import Mask
from .records import Records

SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[\r\n]', re.IGNORECASE)
_SAMPLE_RECORDS = 100
FIGURE = re.compile(r"[-+(€$£ ]*\d[-\d.,:/ ]*(?:[eE][-+]?\d+)?[%)€ ]*")
_YEAR_OR_DATE = re.compile(r"(?:19|20)\d\d|\d+[-/]\d+(?:[-/]\d+)?|\d+\.\d+\.\d{4}")


def find_separator(text: str) -> str:
    """The sign that cuts the first lines into the most regular table."""
    if declared := SEPARATOR_LINE.match(text):
        return declared[1]
    lines = text.splitlines()[:_SAMPLE_RECORDS]
    signs = [sign for sign in "\t;|," if any(sign in line for line in lines)]
    # Where two fit every line the earlier wins: cells hold commas more often than tabs.
    regular = [sign for sign in signs if len({line.count(sign) for line in lines if line}) == 1]
    if len(signs) < 2 or regular[:1] not in ([], [","]):
        return [*regular, *signs, ","][0]
    from clevercsv import Detector  # a fifth of a second to import

    found = Detector().detect("\n".join(lines), delimiters=signs)
    return found.delimiter if found and found.delimiter else ","


def find_header(records: Records, is_empty: Mask) -> int:
    """The record that holds the column names."""
    sample = np.flatnonzero(~is_empty)[:_SAMPLE_RECORDS]
    cells = [records.record(record, most=200) for record in sample]
    filled = [{j for j, cell in enumerate(row) if cell} for row in cells]
    # Titles come first and footers last, so the middle shows which columns are in use.
    middle = filled[len(filled) // 2 : len(filled) - len(filled) // 8]
    in_use = set().union(*middle) - {0}
    usual = sorted(map(len, middle))[len(middle) // 2]
    # The first column often has no name, as pandas and R write their row labels there.
    top = next(i for i, row in enumerate(filled) if 2 * len(row | {0}) > usual or row >= in_use)
    data = next((i for i in range(top + 1, len(cells)) if any(_signs_of_data(cells, i))), top + 1)
    # Group names, or a title with a comma in it, leave columns unnamed that a later line names.
    top = max(range(top, data), key=lambda i: len(filled[i] & in_use))
    if _is_data(cells, top):
        raise ValueError(
            f"Line {records.lines[sample[top]]} looks like data, and no line above it names all "
            "its columns. Give the line of the column names with header_line=, or header_line=0 "
            "if there is none; if the fields are cut wrongly, name the separator=."
        )
    return int(sample[top])


def _signs_of_data(cells: list[list[str]], i: int) -> list[bool]:
    """For each cell of a row that is not empty, whether it is a figure or one of the levels below.

    A column that holds only its own name, as a ticked box is often exported, has no levels.
    """
    later = [row for row in cells[i + 1 :] if row != cells[i]]
    return [
        bool(FIGURE.fullmatch(cell))
        or {cell} < {row[j] for row in later if j < len(row) and row[j]}
        for j, cell in enumerate(cells[i])
        if cell
    ]


def _is_data(cells: list[list[str]], i: int) -> bool:
    """Whether a row is mostly like data, or has a figure wherever the next row has one."""
    row, signs = cells[i], _signs_of_data(cells, i)
    figures = [cell for cell in row if FIGURE.fullmatch(cell)]
    if figures and _are_names(figures):
        return False
    pairs = zip(row, cells[i + 1] if i + 1 < len(cells) else [], strict=False)
    above_figures = [cell for cell, below in pairs if cell and FIGURE.fullmatch(below)]
    return 2 * sum(signs) > len(signs) or bool(above_figures and {*above_figures} <= {*figures})


def _are_names(figures: list[str]) -> bool:
    """Whether figures are years, dates, column numbers or the like of wavelengths."""
    if all(map(_YEAR_OR_DATE.fullmatch, figures)):
        return len(set(figures)) == len(figures) and (len(figures) > 1 or figures[0].isdigit())
    try:
        steps = np.diff([float(figure.replace(",", ".")) for figure in figures])
    except ValueError:
        return False
    if len(steps) < 2:
        return steps.tolist() == [1]
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(in_order and (len(steps) > 6 or np.allclose(steps, steps[0])))
