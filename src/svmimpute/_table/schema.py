"""What was learnt about a table's columns: enough to code new rows and to write fills back."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._coded import CodedTable, Condition, Keys
from .._coded.traits import PLAIN, Traits
from .._runtime.caller import warn
from .._types import Floats, Mask
from .cells import Fill
from .coding import Coding
from .column import REASONS, UNNAMED_WEIGHTS, Column, check_flag_is_new, flag_name
from .fills import constant_fill, fills_from
from .keys import group_labels, times
from .new_rows import NewRows, Shortcut, shortcuts
from .opening import open_table
from .reading import ABSENT, Reader, check_finite

_UNFILLABLE = ("empty", "identifier", "unsupported")


@dataclass(frozen=True, eq=False)
class Schema:
    """The columns of the table that was fitted."""

    columns: tuple[Column, ...]
    named: bool
    groups: tuple[int, ...] = ()
    time: int | None = None
    """The places of the columns that `groups` and `time` name."""

    @cached_property
    def own_columns(self) -> tuple[Column, ...]:
        """Without the last, if that stands for an array of weights."""
        last = self.columns[-1]
        return (
            self.columns[:-1]
            if (last.role, last.name) == ("weights", UNNAMED_WEIGHTS)
            else self.columns
        )

    @cached_property
    def codings(self) -> tuple[Coding, ...]:
        """One for each column of the coded table."""
        return tuple(column.coding for column in self.columns if column.coding is not None)

    @cached_property
    def traits(self) -> dict[int, Traits]:
        return {j: c.traits for j, c in enumerate(self.codings) if c.traits != PLAIN}

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The names of the coded columns."""
        return tuple(coding.name for coding in self.codings)

    @cached_property
    def fillable(self) -> tuple[int, ...]:
        """The coded columns whose holes are filled."""
        return tuple(j for j, (i, _) in enumerate(self._coded) if self.columns[i].role == "filled")

    @cached_property
    def _coded(self) -> list[tuple[int, Coding]]:
        return [(i, c.coding) for i, c in enumerate(self.columns) if c.coding is not None]

    @cached_property
    def _shortcuts(self) -> dict[int, Shortcut]:
        return shortcuts(self.columns)

    def encode(self, table: Any) -> CodedTable:
        """Code new rows."""
        reader = self.open(table)
        coded = TableBuilder(reader.source.n_rows, len(self.codings))
        plain = reader.plain_codes(self._shortcuts)
        for i, coding in self._coded:
            if i in plain:
                coded.append(coding, plain[i])
                continue
            reading = reader.read(i)
            cells = reading.cells_for(coding)
            if not (coding.accepts(cells) or cells.empty.all()):
                raise ValueError(
                    f"Column {coding.name!r} was of the kind '{coding.kind}' in fitting, and is "
                    f"now '{cells.kind}'. Convert it, and make any stray text empty."
                )
            check_finite(coding.name, cells)
            coded.append(coding, coding.encode(cells), reading.not_applicable)
        return self.with_keys(coded.finish(self.conditions(reader)), reader)

    def with_keys(self, table: CodedTable, reader: Reader) -> CodedTable:
        """The coded table, with its rows' groups and time if any were named."""
        named = self.groups if self.time is None else (*self.groups, self.time)
        if not named:
            return table
        places = {i: j for j, (i, _) in enumerate(self._coded)}
        groups, time, day = np.empty((len(table.values), len(self.groups))), None, 0.0
        for k, i in enumerate(named):
            coding = self.codings[places[i]]
            given = coding, reader.read(i).cells_for(coding), table.values[:, places[i]]
            if i == self.time:
                time, day = times(*given)
            else:
                groups[:, k] = group_labels(*given)
        keys = Keys(groups, time, day, tuple(places[i] for i in named))
        return replace(table, keys=keys, traits=self.traits)

    def with_new_levels(self, table: Any) -> "Schema":
        """The schema in which the levels that only these rows have follow the fitted ones."""
        reader, columns = self.open(table), list(self.columns)
        for i, coding in self._coded:
            if coding.levels and columns[i].role == "filled":
                cells = reader.read(i).cells_for(coding)
                if (wider := coding.with_levels_of(cells)) is not coding:
                    columns[i] = replace(columns[i], coding=wider)
        return self if columns == list(self.columns) else replace(self, columns=tuple(columns))

    def conditions(self, reader: Reader) -> tuple[Condition, ...]:
        """The skip logic whose filter is a coded column, for the rows of one table."""
        places = {i: j for j, (i, _) in enumerate(self._coded)}
        found = []
        for i, column in enumerate(self.columns):
            for other, values in column.rule.conditions:
                if (coding := self.columns[other].coding) is None:
                    continue
                reading = reader.read(other)
                cells = reading.cells_for(coding)
                found.append(
                    Condition(
                        follow_up=places.get(i),
                        filter=places[other],
                        codes=coding.codes_of(values),
                        reach=0.5 * (not coding.levels and cells.kind != "number"),
                        answered=~reader.read(i).stored.empty,
                        undecided=reading.holes & (self.columns[other].role == "filled"),
                    )
                )
        return tuple(found)

    def restore(self, table: Any, values: Floats) -> Any:
        """A copy of `table` whose holes take their guesses from the coded `values`."""
        reader = self.open(table)
        fills = fills_from(self.columns, reader, values)
        flagged = [i for i, c in enumerate(self.columns) if c.flagged and c.role == "filled"]
        return self._rebuild(reader, list(range(len(reader.source.names))), fills, flagged)

    def restore_features(self, table: Any, values: Floats, keep_empty: bool) -> Any:
        """As `restore`, but always with the columns that `feature_names` lists, in that order."""
        reader = self.open(table)
        fills = fills_from(self.columns, reader, values)
        for i, column in enumerate(self.columns):
            if column.role == "empty" and column.wanted:
                fills[i] = constant_fill(reader.read(i), column.constant)
        keep = [reader.positions[i] for i in self._kept(keep_empty)]
        keep = [position for position in keep if position != ABSENT]
        flagged = [i for i, column in enumerate(self.columns) if column.flagged]
        return self._rebuild(reader, keep, fills, flagged)

    def feature_names(self, names: list[str], keep_empty: bool) -> list[str]:
        """The columns of `restore_features`, given a name for each fitted column."""
        flagged = (name for name, c in zip(names, self.own_columns, strict=True) if c.flagged)
        return [*(names[i] for i in self._kept(keep_empty)), *map(flag_name, flagged)]

    def check_no_other_columns(self, table: Any) -> None:
        """Refuse columns that were not there in fitting."""
        reader = self.open(table)
        known = set(reader.positions)
        others = [repr(name) for j, name in enumerate(reader.source.names) if j not in known]
        if others:
            raise ValueError(
                f"The table has columns that were not there in fitting: {', '.join(others)}. "
                "Drop them, or fit again with them."
            )

    def recounted(self, table: Any) -> tuple["Schema", Mask]:
        """The schema with the hole counts of new rows, and the coded columns' holes.

        Those leave out the cells with an unseen level, which the models take for holes.
        """
        reader = self.open(table)
        holes = np.column_stack([reader.read(i).holes for i in range(len(self.columns))])
        counts = holes.sum(axis=0).tolist()
        columns = (replace(c, holes=n) for c, n in zip(self.columns, counts, strict=True))
        return replace(self, columns=tuple(columns)), holes[:, [i for i, _ in self._coded]]

    def warn_of_unfilled(self) -> None:
        """Name the columns whose holes should be filled and cannot be."""
        lines = [
            f"{column.name!r} ({column.holes:,} empty) {REASONS[column.role]}"
            for column in self.columns
            if column.role in _UNFILLABLE and column.wanted and column.holes
        ]
        if lines:
            warn(f"Cannot fill every column: {'; '.join(lines)}.")

    def _kept(self, keep_empty: bool) -> list[int]:
        dropped = [c.role == "empty" and c.wanted and not keep_empty for c in self.own_columns]
        return [i for i, drop in enumerate(dropped) if not drop]

    def open(self, table: Any) -> NewRows:
        """Match the columns by name, or by position if either table has no names.

        The other methods take the result in place of the table, which spares them a reading.
        """
        if isinstance(table, NewRows):
            return table
        source = open_table(table)
        rules = [column.rule for column in self.columns]
        if not (self.named and source.named):
            unnamed = len(self.columns) - len(self.own_columns)
            if len(source.names) != len(self.own_columns):
                raise ValueError(
                    f"X has {len(source.names)} features, but SVMImputer is expecting "
                    f"{len(self.own_columns)} features as input. Columns without names are "
                    "matched by position."
                )
            return NewRows(source, [*range(len(source.names)), *[ABSENT] * unnamed], rules)
        if source.names == tuple(column.name for column in self.columns):
            return NewRows(source, range(len(rules)), rules)
        # A saved model holds names such as dates as their text, and NaN does not equal itself.
        index: dict[Hashable, int] = {str(name): j for j, name in enumerate(source.names)}
        index |= {name: j for j, name in enumerate(source.names)}
        places = [index.get(c.name, index.get(str(c.name), ABSENT)) for c in self.columns]
        absent = (c for c, j in zip(self.columns, places, strict=True) if j == ABSENT)
        if lacking := [repr(c.name) for c in absent if c.role != "weights"]:
            raise ValueError(
                f"The table lacks columns that were there in fitting: {', '.join(lacking)}. "
                "Add them, empty if need be."
            )
        return NewRows(source, places, rules)

    def _rebuild(
        self, reader: Reader, keep: list[int], fills: dict[int, Fill], flagged: list[int]
    ) -> Any:
        flags = {}
        for i in flagged:
            check_flag_is_new(self.columns[i].name, [reader.source.names[j] for j in keep])
            marks = flags[flag_name(self.columns[i].name)] = np.zeros(reader.source.n_rows, bool)
            if i in fills:
                marks[fills[i].rows] = True
        placed = {reader.positions[i]: fill for i, fill in fills.items() if len(fill.rows)}
        return reader.source.rebuild(keep, {j: placed[j] for j in keep if j in placed}, flags)


class TableBuilder:
    """Codes columns straight into one matrix, so that no second copy of the table is held."""

    def __init__(self, n_rows: int, most_columns: int) -> None:
        self._values = np.empty((n_rows, most_columns))
        self._not_applicable: dict[int, Mask] = {}
        self._n_levels: list[int] = []

    def append(self, coding: Coding, codes: ArrayLike, not_applicable: Mask | None = None) -> None:
        j = len(self._n_levels)
        self._values[:, j] = codes
        self._n_levels.append(len(coding.levels))
        if not_applicable is not None and not_applicable.any():
            self._not_applicable[j] = not_applicable

    def finish(
        self, conditions: tuple[Condition, ...], weights: Floats | None = None
    ) -> CodedTable:
        values = np.ascontiguousarray(self._values[:, : len(self._n_levels)])
        mask = np.zeros(values.shape, bool)
        for j, rows in self._not_applicable.items():
            mask[:, j] = rows
        skipped = mask if self._not_applicable else None
        return CodedTable(values, tuple(self._n_levels), weights, skipped, conditions)
