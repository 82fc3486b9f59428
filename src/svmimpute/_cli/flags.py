"""Flags that name columns, checked against a table's names."""

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .._files.arrays import plain_form
from .._text import not_a_column
from .arguments import UsageError, flag


class ColumnFlags:
    """The survey controls as they were typed, with each column under its own spelling.

    A name may hold the very signs that the flags use, so a flag is cut where a name ends.
    """

    def __init__(self, arguments: Namespace, names: Sequence[str]) -> None:
        self._arguments = arguments
        self._names = list(names)
        self.named: set[str] = set()
        """The columns that any flag names."""
        self.columns = self._list("columns")
        self.categorical = self._list("categorical") or []
        self.text = self._list("text") or []
        self.weights = arguments.weights and self._name("weights", arguments.weights)
        self.groups = self._list("groups")
        self.time = arguments.time and self._name("time", arguments.time)
        self.inputs = self._by_column("inputs", lambda text: self._split("inputs", text))
        self.missing_values = self._by_column("missing_values", split_codes)
        self.not_applicable = self._by_column("not_applicable", split_codes)
        self.bounds = {
            name: _ends(text)
            for name, text in (self._pair("bounds", x) for x in self._all("bounds"))
        }
        self.derived = dict(self._pair("derived", text) for text in self._all("derived"))
        in_files = (rule for path in self._all("rules_file") for rule in _read_rules(path))
        self.rules = [*in_files, *self._all("rules")]
        self.delta = self._shifts()
        self.conditions: dict[str, dict[str, list[str]]] = {}
        for text in self._all("not_applicable_when"):
            name, condition = self._pair("not_applicable_when", text, ":")
            other, values = self._pair("not_applicable_when", condition)
            if other == name:
                raise UsageError(
                    f"--not-applicable-when makes {name!r} depend on itself. "
                    "Give its own codes in --not-applicable."
                )
            self.conditions.setdefault(name, {}).setdefault(other, []).extend(split_codes(values))
        for name in self.conditions.keys() & self.not_applicable.keys():
            raise UsageError(
                f"{name!r} is in both --not-applicable and --not-applicable-when; choose one."
            )

    def _shifts(self) -> dict[str, Any]:
        shifts: dict[str, Any] = {}
        for name, text in (self._pair("delta", each) for each in self._all("delta")):
            level, _, size = text.rpartition(":")
            if name in shifts and not (level and isinstance(shifts[name], dict)):
                raise UsageError(f"--delta is given twice for {name!r}.")
            shifts[name] = shifts.get(name, {}) | {level: size} if level else size
        return shifts

    def _all(self, keyword: str) -> list[str]:
        return getattr(self._arguments, keyword, None) or []

    def _list(self, keyword: str) -> list[str] | None:
        return [name for text in self._all(keyword) for name in self._split(keyword, text)] or None

    def _split(self, keyword: str, text: str) -> list[str]:
        parts = [text] if find_name(text, self._names) else text.split(",")
        return [self._name(keyword, part) for part in parts]

    def _name(self, keyword: str, text: str) -> str:
        if name := find_name(text, self._names):
            self.named.add(name)
            return name
        raise UsageError(not_a_column(flag(keyword), text, self._names))

    def _pair(self, keyword: str, text: str, sign: str = "=") -> tuple[str, str]:
        cuts = [match.start() for match in re.finditer(sign, text)]
        if not cuts:
            raise UsageError(
                f"{flag(keyword)} needs a column and {sign!r} in {text!r}; see --help."
            )
        cut = next((cut for cut in cuts if find_name(text[:cut], self._names)), cuts[0])
        return self._name(keyword, text[:cut]), text[cut + 1 :]

    def _by_column(self, keyword: str, parse: Callable[[str], list[str]]) -> dict[Any, list[str]]:
        """Under each column what is given for it, and under None what is given for all."""
        given: dict[Any, list[str]] = {}
        for text in self._all(keyword):
            for_all = "=" not in text or find_name(text, self._names)
            name, rest = (None, text) if for_all else self._pair(keyword, text)
            given.setdefault(name, []).extend(parse(rest))
        return given


def find_name(text: str, names: Sequence[str]) -> str | None:
    """The column that is meant: this very name, or the only one like it but for case and spaces."""
    if text in names:
        return text
    alike = {name for name in names if plain_form(name) == plain_form(text)}
    return alike.pop() if len(alike) == 1 else None


def split_codes(text: str) -> list[str]:
    """Codes with commas between them. A code's own comma has a space after it, or a backslash."""
    codes = (code.replace("\\,", ",").strip() for code in re.split(r"(?<!\\),(?! )", text))
    return [code for code in codes if code]


def _read_rules(path: str) -> list[str]:
    """One rule a line. Empty lines and those that start with # are passed over."""
    try:
        lines = Path(path).read_text("utf-8-sig").splitlines()
    except UnicodeError:
        raise UsageError(f"{path}, in --rules, is not text in UTF-8.") from None
    return [rule for line in lines if (rule := line.strip()) and not rule.startswith("#")]


def _ends(text: str) -> tuple[str | None, str | None]:
    ends = text.split(".." if ".." in text else ":")
    if len(ends) != 2:
        raise UsageError(
            f"--bounds needs LOW:HIGH, or LOW..HIGH if the ends hold colons; got {text!r}."
        )
    return ends[0].strip() or None, ends[1].strip() or None
