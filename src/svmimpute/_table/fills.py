"""Turn coded guesses into values that a table's columns can take."""

import datetime as dt
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from .._types import Floats
from . import objects
from .cells import LABELLED, Cells, Fill
from .coding import Coding
from .column import Column
from .new_rows import NewRows
from .reading import Reading
from .request import Rule


def fills_from(columns: Sequence[Column], reader: NewRows, values: Floats) -> dict[int, Fill]:
    """For each column that is to be filled and has holes, its fills from the coded `values`."""
    coded = [(i, c, c.coding) for i, c in enumerate(columns) if c.coding is not None]
    fills = {}
    for j, (i, column, coding) in enumerate(coded):
        if column.role != "filled" or i in reader.complete:
            continue
        reading = reader.read(i)
        rows = np.flatnonzero(reading.holes)
        rows = rows[~np.isnan(values[rows, j])]
        if len(rows):
            fills[i] = _decode(coding, column.rule, reading, rows, values[rows, j])
    return fills


def constant_fill(reading: Reading, constant: Any) -> Fill:
    """For a column that had nothing to learn from: its `constant`, zero or "missing_value"."""
    rows, cells = np.flatnonzero(reading.holes), reading.typed
    if constant is not None and reading.blank and cells.kind in (*LABELLED, "other"):
        return Fill(rows, np.full(len(rows), constant), fresh=True)
    has_text = not cells.labels or any(isinstance(label, str) for label in cells.labels)
    if cells.kind in LABELLED and has_text:
        return Fill(rows, np.full(len(rows), "missing_value", object))
    if cells.kind == "category":  # of numbers, say, among which text has no place
        return Fill(rows, objects.boxed(cells.labels[:1] * len(rows)))
    if cells.kind in ("text", "other"):
        return Fill(rows, np.zeros(len(rows)), fresh=reading.blank)
    zeros = np.zeros(len(rows), cells.values.dtype)
    if constant is not None and cells.convert(constant) is not None:
        zeros[:] = constant
    if reading.stored.kind in LABELLED:
        return Fill(rows, objects.like(zeros, reading.stored.distinct()[0]))
    return Fill(rows, zeros)


def _decode(coding: Coding, rule: Rule, reading: Reading, rows: np.ndarray, coded: Floats) -> Fill:
    stored, cells = reading.stored, reading.cells_for(coding)
    if not coding.accepts(cells):  # then it has no observed value, or coding it would have failed
        examples = [label for label in stored.labels if isinstance(label, Decimal | dt.time)]
        declared = Cells.of_objects(examples).typed()
        if examples and stored.kind == "text" and coding.accepts(declared):
            return Fill(rows, objects.like(coding.decode(coded, declared), examples))
        values = coding.decode(coded, None)
        if reading.blank or stored.kind not in LABELLED:
            return Fill(rows, values, fresh=True)
        return Fill(rows, values.astype(str).astype(object))  # as text, like the codes beside it
    values = coding.decode(coded, cells)
    if not coding.levels:
        _step_off_codes(values, coded, coding, cells, (*rule.missing, *rule.not_applicable))
        if stored.kind in LABELLED:
            values = objects.like(values, stored.distinct()[0])
    return Fill(rows, values, order=coding.levels)


def _step_off_codes(
    values: np.ndarray, coded: Floats, coding: Coding, cells: Cells, codes: tuple[Any, ...]
) -> None:
    """Move fills that were rounded onto a code, and so would read as holes, to a near value."""
    if cells.kind != "integer":
        return
    side = np.where(coded >= np.rint(coded), 1.0, -1.0)
    for distance in range(1, len(codes) + 1):
        for direction in (side, -side):
            on_code = Cells.of_array(values).holding(codes)
            values[on_code] = coding.decode((coded + distance * direction)[on_code], cells)
