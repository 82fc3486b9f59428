"""The words of a rule, matched to one table's columns and levels."""

import datetime as dt
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from .._table import Coding, Schema, objects
from .._table.column import REASONS
from .._text import listing, not_a_column
from .._types import Floats
from .atoms import Clause, Dependency, Membership
from .domains import Domain, units
from .syntax import RuleError

_LEVELS_OFFERED = 12
_NO_AND_YES = [{"false": 0, "true": 1}, {"0": 0, "1": 1}, {"no": 0, "yes": 1}, {"n": 0, "y": 1}]


class Vocabulary:
    def __init__(self, schema: Schema, values: Floats) -> None:
        self._schema, self._values = schema, values
        self.codings: Sequence[Coding] = schema.codings
        self._domains: dict[int, Domain] = {}
        self.unseen: list[tuple[Any, Any]] = []
        """Each column's name and value that a list gave beside levels that exist."""

    @cached_property
    def _places(self) -> dict[str, int]:
        names = [str(coding.name) for coding in self.codings]
        places = {} if self._schema.named else {f"x{name}": j for j, name in enumerate(names)}
        # Python's parser normalises the letters of a name.
        places |= {unicodedata.normalize("NFKC", name): j for j, name in enumerate(names)}
        return places | {name: j for j, name in enumerate(names)}

    def find(self, name: str) -> int:
        if name in self._places:
            return self._places[name]
        for column in self._schema.columns:
            if str(column.name) == name:
                raise RuleError(f"names {column.name!r}, which {REASONS[column.role]}")
        if any(name in map(str, coding.levels) for coding in self.codings):
            raise RuleError(f"names {name}, which is not a column. Put a level in quotes: {name!r}")
        names = [column.name for column in self._schema.columns]
        if not self._schema.named:
            names = [f"x{position}" for position in names]
        raise RuleError(not_a_column("", name, names).lstrip())

    def is_time(self, name: str | None) -> bool:
        return name in self._places and bool(self.codings[self._places[name]].unit)

    def domain(self, column: int) -> Domain:
        if column not in self._domains:
            self._domains[column] = Domain.of(self.codings[column], self._values[:, column])
        return self._domains[column]

    def membership(self, column: int, values: list[Any], inside: bool) -> Membership:
        coding = self.codings[column]
        if not coding.levels:
            return Membership((column,), tuple(self._number(column, v) for v in values), inside)
        codes = [self._code(column, value) for value in values]
        if (known := [float(code) for code in codes if code is not None]) == []:
            raise self._no_level(column, values[0])
        self.unseen += [(coding.name, v) for v, c in zip(values, codes, strict=True) if c is None]
        return Membership((column,), tuple(known), inside)

    def ranked(self, column: int, test: Callable[[Any, Any], bool], value: Any) -> Membership:
        """The levels that compare so with a value."""
        ranks = self._ranks(column)
        if not (all(map(objects.is_number, self.codings[column].levels)) and _is_number(value)):
            if (code := self._code(column, value)) is None:
                raise self._no_level(column, value)
            value = ranks[code]
        codes = (float(code) for code, rank in enumerate(ranks) if test(rank, value))
        return Membership((column,), tuple(codes), True)

    def paired(
        self, a: int, b: int, test: Callable[[Any, Any], bool], by_name: bool
    ) -> list[Clause]:
        """That two categories compare so: for each level of one, the levels of the other."""
        ours, theirs = (self.codings[j].levels if by_name else self._ranks(j) for j in (a, b))
        first, second = self.codings[a].levels, self.codings[b].levels
        if not (by_name or first == second or all(map(objects.is_number, first + second))):
            raise RuleError("orders two categories whose levels differ")
        return [
            (
                Membership((a,), (float(code),), False),
                Membership((b,), tuple(float(k) for k, y in enumerate(theirs) if test(x, y)), True),
            )
            for code, x in enumerate(ours)
        ]

    def false_and_true(self, column: int) -> tuple[Membership, Membership]:
        coding = self.codings[column]
        seen = coding.levels or self.domain(column).values.tolist()
        words = [str(value).lower().removesuffix(".0") for value in seen]
        meanings = next((pair for pair in _NO_AND_YES if set(words) <= set(pair)), None)
        if meanings is None or coding.unit:
            raise RuleError(f"takes {coding.name!r} for true or false, but it holds other values")
        if not coding.levels:
            return Membership((column,), (0.0,), True), Membership((column,), (1.0,), True)
        no, yes = (
            Membership(
                (column,), tuple(float(k) for k, w in enumerate(words) if meanings[w] == v), True
            )
            for v in (0, 1)
        )
        return no, yes

    def first_count(self, column: int) -> int:
        """The number that a category's first level stands for, if its levels count up by one."""
        coding = self.codings[column]
        first = coding.levels[0]
        if _is_number(first) and coding.levels == tuple(
            range(int(first), int(first) + len(coding.levels))
        ):
            return int(first)
        raise RuleError(f"does arithmetic on {coding.name!r}, which is a category")

    def dependency(self, key: int, fixed: int) -> Dependency:
        """Each observed value of one column, with the commonest beside it in another."""
        if key == fixed:
            raise RuleError("names one column twice")
        a, b = self._values[:, key], self._values[:, fixed]
        both = ~np.isnan(a) & ~np.isnan(b)
        if not both.any():
            raise RuleError("names two columns that are never observed in one row")
        grid = self.domain(key).grid
        a, b = np.rint(a[both] * grid) / grid if grid else a[both], b[both]
        keys, places = np.unique(a, return_inverse=True)
        images = np.empty(len(keys))
        images[places] = b
        if (images[places] != b).any():
            values, codes = np.unique(b, return_inverse=True)
            pairs, counts = np.unique(places * len(values) + codes, return_counts=True)
            pairs = pairs[np.lexsort((-counts, pairs // len(values)))]
            first = np.unique(pairs // len(values), return_index=True)[1]
            images = values[pairs[first] % len(values)]
        return Dependency((key, fixed), keys, images, grid)

    def _number(self, column: int, value: Any) -> float:
        coding = self.codings[column]
        step, origin, per = units(coding)
        exact, is_date = (
            days(value) if isinstance(value, str) else (Fraction(repr(value + 0)), False)
        )
        if (
            exact is None
            or is_date != (coding.kind == "datetime")
            or (isinstance(value, str) and not coding.unit)
        ):
            raise RuleError(
                f"compares {coding.name!r}, a column of the kind '{coding.kind}', with {value!r}"
            )
        coded = float((exact * per - origin) / step)
        if self.domain(column).precision > 1e-8:  # so that 0.1 finds itself in float32
            with np.errstate(over="ignore"):
                return float(np.float32(coded))
        return coded

    def _code(self, column: int, value: Any) -> int | None:
        levels = self.codings[column].levels
        for form in (lambda x: x, str, lambda x: str(x).strip().casefold()):
            with suppress(ValueError):
                return list(map(form, levels)).index(form(value))
        return None

    def _no_level(self, column: int, value: Any) -> RuleError:
        coding = self.codings[column]
        levels = listing(map(repr, coding.levels), _LEVELS_OFFERED)
        return RuleError(f"looks for {value!r} in {coding.name!r}, whose levels are {levels}")

    def _ranks(self, column: int) -> Sequence[Any]:
        coding = self.codings[column]
        if all(map(_is_number, coding.levels)):
            return coding.levels
        if not coding.ordered:
            raise RuleError(
                f"orders {coding.name!r}, a category with no order; use 'in' and a list"
            )
        return range(len(coding.levels))


def _is_number(value: Any) -> bool:
    return isinstance(value, bool) or objects.is_number(value)


def days(text: str) -> tuple[Fraction | None, bool]:
    """A date in days since 1970, or a duration in days, or None; and whether it is a date."""
    tick, day = dt.timedelta(microseconds=1), 86_400 * 10**6
    with suppress(ValueError):
        moment = dt.datetime.fromisoformat(text)
        start = dt.datetime(1970, 1, 1, tzinfo=dt.UTC if moment.tzinfo else None)
        return Fraction((moment - start) // tick, day), True
    with suppress(ValueError):
        return Fraction(objects.parse_duration(text) // tick, day), False
    return None, False
