"""What was learnt about a table's columns: enough to code new rows and to write fills back."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from .._coded import CodedTable
from . import objects
from .cells import LABELLED, Cells, Fill, Mask
from .coding import Coding, Floats
from .controls import Rule
from .reading import Reader, Reading, check_finite, holding
from .sources import Source, open_table

Role = Literal["filled", "input", "unused", "weights", "empty", "identifier", "unsupported"]

REASONS = {
    "input": "used as an input, and left out of columns=",
    "unused": "left out of columns= and inputs=",
    "weights": "holds the row weights",
    "empty": "has no observed value",
    "identifier": "looks like an identifier or free text, as most of its values occur once "
    "(categorical= overrules this)",
    "unsupported": "holds lists, records or other values that are neither quantities nor labels",
}
_UNFILLABLE = ("empty", "identifier", "unsupported")


@dataclass(frozen=True, eq=False)
class Column:
    """One column of the caller's table."""

    name: Hashable
    role: Role
    rule: Rule
    holes: int
    wanted: bool
    """Whether the user wants its holes filled."""
    coding: Coding | None = None
    """None unless it is filled or used as an input."""
    flagged: bool = False


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns of the table that was fitted."""

    columns: tuple[Column, ...]
    named: bool

    @property
    def codings(self) -> tuple[Coding, ...]:
        """One for each column of the coded table."""
        return tuple(column.coding for column in self.columns if column.coding is not None)

    @property
    def names(self) -> tuple[Hashable, ...]:
        """The names of the coded columns."""
        return tuple(coding.name for coding in self.codings)

    @property
    def fillable(self) -> tuple[int, ...]:
        """The coded columns whose holes are filled."""
        return tuple(j for j, (i, _) in enumerate(self._coded) if self.columns[i].role == "filled")

    @property
    def _coded(self) -> list[tuple[int, Coding]]:
        return [(i, c.coding) for i, c in enumerate(self.columns) if c.coding is not None]

    def encode(self, table: Any) -> CodedTable:
        """Code rows whose columns match by name, or by position if either table has no names."""
        reader = self._reader(open_table(table))
        coded = TableBuilder(reader.source.n_rows, len(self.codings))
        for i, coding in self._coded:
            reading = reader.read(i)
            cells = _cells_for(coding, reading)
            if not (coding.accepts(cells) or cells.empty.all()):
                raise ValueError(
                    f"Column {coding.name!r} was of the kind '{coding.kind}' in fitting, and is "
                    f"now '{cells.kind}'. Convert it, or list stray text in missing_values=."
                )
            check_finite(coding.name, cells)
            coded.append(coding, cells, reading.not_applicable)
        return coded.finish()

    def restore(self, table: Any, values: Floats) -> Any:
        """A copy of `table` whose holes take their guesses from the coded `values`."""
        reader = self._reader(open_table(table))
        fills = self._fills(reader, values)
        flags = {
            self._flag_name(i): _marked(fills.get(i), reader.source.n_rows)
            for i, column in enumerate(self.columns)
            if column.flagged and column.role == "filled"
        }
        return _rebuild(reader, list(range(len(reader.source.names))), fills, flags)

    def restore_features(self, table: Any, values: Floats, keep_empty: bool) -> Any:
        """As `restore`, but always with the columns that `feature_names` lists, in that order."""
        reader = self._reader(open_table(table))
        fills = self._fills(reader, values)
        for i, column in enumerate(self.columns):
            if column.role == "empty" and column.wanted:
                fills[i] = _constant(reader.read(i))
        flags = {
            self._flag_name(i): _marked(fills.get(i), reader.source.n_rows)
            for i, column in enumerate(self.columns)
            if column.flagged
        }
        keep = [reader.positions[i] for i in self._kept(keep_empty)]
        return _rebuild(reader, keep, fills, flags)

    def feature_names(self, names: list[str], keep_empty: bool) -> list[str]:
        """The columns of `restore_features`, given a name for each fitted column."""
        flagged = (name for name, c in zip(names, self.columns, strict=True) if c.flagged)
        return [*(names[i] for i in self._kept(keep_empty)), *map(flag_name, flagged)]

    def check_no_other_columns(self, table: Any) -> None:
        """Refuse columns that were not there in fitting."""
        reader = self._reader(open_table(table))
        known = set(reader.positions)
        others = [repr(name) for j, name in enumerate(reader.source.names) if j not in known]
        if others:
            raise ValueError(
                f"The table has columns that were not there in fitting: {', '.join(others)}. "
                "Drop them, or fit again with them."
            )

    def recounted(self, table: Any) -> "Schema":
        """The same schema, with the holes of `table` counted in the columns that are not coded."""
        reader = self._reader(open_table(table))
        columns = (
            column if column.coding else replace(column, holes=int(reader.read(i).holes.sum()))
            for i, column in enumerate(self.columns)
        )
        return replace(self, columns=tuple(columns))

    def warn_of_unfilled(self) -> None:
        """Name the columns whose holes should be filled and cannot be."""
        lines = [
            f"{column.name!r} ({column.holes:,} empty) {REASONS[column.role]}"
            for column in self.columns
            if column.role in _UNFILLABLE and column.wanted and column.holes
        ]
        if lines:
            warnings.warn(f"Cannot fill every column: {'; '.join(lines)}.", stacklevel=2)

    def _kept(self, keep_empty: bool) -> list[int]:
        dropped = [c.role == "empty" and c.wanted and not keep_empty for c in self.columns]
        return [i for i, drop in enumerate(dropped) if not drop]

    def _flag_name(self, i: int) -> str:
        return flag_name(self.columns[i].name)

    def _reader(self, source: Source) -> Reader:
        rules = [column.rule for column in self.columns]
        if not (self.named and source.named):
            if len(source.names) != len(self.columns):
                raise ValueError(
                    f"X has {len(source.names)} features, but SVMImputer is expecting "
                    f"{len(self.columns)} features as input. Columns without names are "
                    "matched by position."
                )
            return Reader(source, range(len(rules)), rules)
        # A saved model holds names such as dates as their text.
        index: dict[Hashable, int] = {str(name): j for j, name in enumerate(source.names)}
        index |= {name: j for j, name in enumerate(source.names)}
        lacking = [repr(column.name) for column in self.columns if column.name not in index]
        if lacking:
            raise ValueError(
                f"The table lacks columns that were there in fitting: {', '.join(lacking)}. "
                "Add them, empty if need be."
            )
        return Reader(source, [index[column.name] for column in self.columns], rules)

    def _fills(self, reader: Reader, values: Floats) -> dict[int, Fill]:
        fills = {}
        for j, (i, coding) in enumerate(self._coded):
            if self.columns[i].role == "filled":
                reading = reader.read(i)
                rows = np.flatnonzero(reading.holes)
                rows = rows[~np.isnan(values[rows, j])]
                if len(rows):
                    fills[i] = _decode(coding, self.columns[i].rule, reading, rows, values[rows, j])
        # A filled answer rules out a later question just as an observed one does.
        for i in list(fills):
            for other, codes in self.columns[i].rule.conditions:
                if other in fills:
                    answers, fill = fills[other], fills[i]
                    ruled_out = answers.rows[holding(Cells.of_array(answers.values), codes)]
                    stay = ~np.isin(fill.rows, ruled_out)
                    fills[i] = replace(fill, rows=fill.rows[stay], values=fill.values[stay])
        return fills


class TableBuilder:
    """Codes columns straight into one matrix, so that no second copy of the table is held."""

    def __init__(self, n_rows: int, most_columns: int) -> None:
        self._values = np.empty((n_rows, most_columns))
        self._not_applicable: dict[int, Mask] = {}
        self._n_levels: list[int] = []

    def append(self, coding: Coding, cells: Cells, not_applicable: Mask) -> None:
        j = len(self._n_levels)
        self._values[:, j] = coding.encode(cells)
        self._n_levels.append(len(coding.levels))
        if not_applicable.any():
            self._not_applicable[j] = not_applicable

    def finish(self, weights: Floats | None = None) -> CodedTable:
        values = np.ascontiguousarray(self._values[:, : len(self._n_levels)])
        mask = np.zeros(values.shape, bool)
        for j, rows in self._not_applicable.items():
            mask[:, j] = rows
        return CodedTable(
            values, tuple(self._n_levels), weights, mask if self._not_applicable else None
        )


def flag_name(name: Hashable) -> str:
    """The name of the column that marks another's fills, as scikit-learn has it."""
    return f"missingindicator_{'_'.join(map(str, name)) if isinstance(name, tuple) else name}"


def _cells_for(coding: Coding, reading: Reading) -> Cells:
    return reading.stored if coding.levels else reading.typed.typed()


def _decode(coding: Coding, rule: Rule, reading: Reading, rows: np.ndarray, coded: Floats) -> Fill:
    stored, cells = reading.stored, _cells_for(coding, reading)
    if not coding.accepts(cells):  # the column has no observed value, or `encode` had refused it
        values = coding.decode(coded, None)
        if reading.blank or stored.kind not in LABELLED:
            return Fill(rows, values, fresh=True)
        return Fill(rows, values.astype(object))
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
    if cells.kind != "integer" or not codes:
        return
    side = np.where(coded >= np.rint(coded), 1.0, -1.0)
    for distance in range(1, len(codes) + 1):
        for direction in (side, -side):
            on_code = Cells.of_array(values).holding(codes)
            values[on_code] = coding.decode((coded + distance * direction)[on_code], cells)


def _constant(reading: Reading) -> Fill:
    """Zero, or the text "missing_value", for a column that had nothing to learn from."""
    rows, cells = np.flatnonzero(reading.holes), reading.typed
    textual = cells.kind in LABELLED and any(isinstance(label, str) for label in cells.labels)
    if textual or cells.kind == "category":
        return Fill(rows, np.full(len(rows), "missing_value", object))
    if cells.kind in (*LABELLED, "other"):
        return Fill(rows, np.zeros(len(rows)), fresh=reading.blank)
    zeros = np.zeros(len(rows), cells.values.dtype)
    if reading.stored.kind in LABELLED:
        return Fill(rows, objects.like(zeros, reading.stored.distinct()[0]))
    return Fill(rows, zeros)


def _marked(fill: Fill | None, n_rows: int) -> Mask:
    marks = np.zeros(n_rows, bool)
    if fill is not None:
        marks[fill.rows] = True
    return marks


def _rebuild(
    reader: Reader, keep: list[int], fills: dict[int, Fill], flags: dict[str, Mask]
) -> Any:
    by_position = {reader.positions[i]: fill for i, fill in fills.items() if len(fill.rows)}
    kept = {position: by_position[position] for position in keep if position in by_position}
    return reader.source.rebuild(keep, kept, flags)
