"""The survey controls, checked against one table's columns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._options import Controls
from .._text import not_a_column
from .._types import Mask
from . import objects
from .cells import Cells


@dataclass(frozen=True, eq=False)
class Rule:
    """Which cells of one column hold no value, and which of those are not holes."""

    missing: tuple[Any, ...] = ()
    not_applicable: tuple[Any, ...] = ()
    conditions: tuple[tuple[int, tuple[Any, ...]], ...] = ()
    """Other columns, each with the values at which this one is not applicable."""
    rows: Mask | None = None
    """Rows at which it is not applicable."""


class SampleWeights(np.ndarray):
    """Weights that are no input. A pipeline's may be made from its labels, and would leak them."""


class Request:
    """The controls, checked against a table's column names and turned to positions."""

    def __init__(self, controls: Controls, names: tuple[Hashable, ...], n_rows: int) -> None:
        self._positions = {name: position for position, name in enumerate(names)}
        self._n_rows = n_rows
        self.names = names
        self.columns = self._find_all("columns", controls.columns)
        self.categorical = self._find_all("categorical", controls.categorical) or set()
        self.weights = self._weights(controls.weights)
        self.groups = self._find_in_order("groups", controls.groups)
        self.time = None if controls.time is None else self._find("time", controls.time)
        self.keys = dict.fromkeys(self.groups, "groups")
        """For the columns that say where each row lies, the control that names them."""
        if self.time in self.keys:
            raise ValueError(f"{controls.time!r} is in both groups= and time=; choose one.")
        self.keys |= {} if self.time is None else {self.time: "time"}
        self.bounds = {
            self._find("bounds", name): _pair(name, ends)
            for name, ends in (controls.bounds or {}).items()
        }
        self.delta = {self._find("delta", name): d for name, d in (controls.delta or {}).items()}
        self.inputs = {
            target: self._find_all("inputs", given)
            for target, given in self._by_column("inputs", controls.inputs).items()
        }
        """For a target, or under None for any other: its inputs, or None for every column."""
        named = self.weights if isinstance(self.weights, int) else None
        lists = ({None: None} | self.inputs).values()
        self.weights_are_input = not isinstance(controls.weights, SampleWeights) and any(
            given is None or named in given for given in lists
        )
        self.missing = {
            position: _codes("missing_values", given)
            for position, given in self._by_column(
                "missing_values", controls.missing_values
            ).items()
        }
        """For a column, or under None for every column: its missing-value codes."""
        self._not_applicable = {
            self._find("not_applicable", name): given
            for name, given in (controls.not_applicable or {}).items()
        }
        self.rules = tuple(self._rule(position) for position in range(len(names)))

    def inputs_of(self, target: int) -> set[int] | None:
        """The columns that may be used to fill `target`, or None for all."""
        return self.inputs.get(target, self.inputs.get(None))

    def _find(self, control: str, name: Any) -> int:
        if _is_one(name) and not isinstance(name, bool) and name in self._positions:
            return self._positions[name]
        raise ValueError(not_a_column(f"{control}=", name, self.names))

    def _find_all(self, control: str, given: Any) -> set[int] | None:
        return None if given is None else set(self._find_in_order(control, given))

    def _find_in_order(self, control: str, given: Any) -> tuple[int, ...]:
        if given is None:
            return ()
        several = not _is_one(given) or (isinstance(given, tuple) and given not in self._positions)
        names = given if several else [given]
        return tuple(dict.fromkeys(self._find(control, name) for name in names))

    def _by_column(self, control: str, given: Any) -> dict[int | None, Any]:
        if not isinstance(given, Mapping):
            return {None: given}
        return {
            None if name is None else self._find(control, name): value
            for name, value in given.items()
        }

    def _weights(self, given: Any) -> int | np.ndarray | None:
        if given is None:
            return None
        if _is_one(given) and (not isinstance(given, tuple) or given in self._positions):
            return self._find("weights", given)
        try:
            weights = np.asarray(given, np.float64)
        except (TypeError, ValueError):
            raise ValueError("weights= must be a column's name or one number a row.") from None
        if weights.shape != (self._n_rows,):
            raise ValueError(
                f"weights= must have one number for each of the {self._n_rows} rows, "
                f"but its shape is {weights.shape}."
            )
        return weights

    def _rule(self, position: int) -> Rule:
        name = self.names[position]
        missing = (*self.missing.get(None, ()), *self.missing.get(position, ()))
        given = self._not_applicable.get(position)
        if isinstance(given, Mapping):
            conditions = tuple(
                (self._find("not_applicable", other), _codes("not_applicable", values))
                for other, values in given.items()
            )
            if any(other == position for other, _ in conditions):
                raise ValueError(
                    f"not_applicable= makes {name!r} depend on itself. "
                    f"To give its own codes, write {{{name!r}: [codes]}}."
                )
            return Rule(missing, conditions=conditions)
        if (rows := row_mask(given)) is not None:
            if len(rows) != self._n_rows:
                raise ValueError(
                    f"not_applicable= for {name!r} marks {len(rows)} rows, "
                    f"but the table has {self._n_rows}."
                )
            return Rule(missing, rows=rows)
        codes = _codes("not_applicable", given)
        if position in self._not_applicable and not codes:
            raise ValueError(
                f"not_applicable= gives no code for {name!r}. To leave all its empty cells "
                "as they are, leave it out of columns=."
            )
        both = [
            code
            for code in codes
            if any(str(code) == str(m) or _same_number(code, m) for m in missing)
        ]
        if both:
            raise ValueError(
                f"The code {both[0]!r} of {name!r} is in both missing_values= and "
                "not_applicable=. A cell is either a hole or not applicable: keep it in one."
            )
        return Rule(missing, codes)


def row_mask(given: Any) -> Mask | None:
    """The rows that a value of `not_applicable` marks, or None if it gives codes or conditions."""
    if _is_one(given) or isinstance(given, Mapping) or np.ndim(given) != 1:
        return None
    marks = Cells.of_array(np.asarray(given)).typed()
    return marks.values & ~marks.empty if marks.kind == "boolean" else None


def _is_one(given: Any) -> bool:
    """Whether `given` could be one name or one code, and not a collection of them."""
    if isinstance(given, tuple):
        return all(map(_is_one, given))
    return isinstance(given, str | bytes) or not isinstance(given, Iterable)


def _codes(control: str, given: Any) -> tuple[Any, ...]:
    codes = [given] if _is_one(given) and not isinstance(given, tuple) else list(given)
    if not all(map(_is_one, codes)) or any(map(callable, codes)):
        raise ValueError(f"{control}= takes a value or a flat list of values, not {given!r}.")
    return tuple(objects.to_scalar(code) for code in codes if not objects.is_empty(code))


def _same_number(a: Any, b: Any) -> bool:
    return objects.is_number(a) and objects.is_number(b) and a == b


def _pair(name: Hashable, ends: Any) -> tuple[Any, Any]:
    if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
        raise ValueError(
            f"bounds= for {name!r} must be (low, high), with None for an open end, not {ends!r}."
        )
    low, high = (objects.to_scalar(end) for end in ends)
    return low, high
