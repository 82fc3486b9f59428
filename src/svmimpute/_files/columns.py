"""A column of a text file: its values, its holes and how it is written."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._table.plain import Labels
from .._types import Mask
from .dates import DateStyle
from .labels import LabelStyle
from .numbers import NumberStyle
from .options import plain_form

Values = np.ndarray | Labels

# A word such as "none" cannot stand in an array of numbers or dates, so a cell that is not
# applicable holds a value that no table has, and the controls are told that this is the code.
NOT_APPLICABLE: dict[str, tuple[Any, str]] = {
    "f": (-987654321987654.0, "-987654321987654"),
    "M": (np.datetime64("1000-01-01"), "1000-01-01"),
    "m": (np.timedelta64(86_399_999_999, "us"), "23:59:59.999999"),
}


@dataclass(frozen=True, eq=False)
class TextColumn:
    """One column of a text file."""

    values: Values
    style: NumberStyle | DateStyle | LabelStyle
    quoted: bool
    holes: Mask
    not_applicable: Mask
    markers: Counter[str]
    """How its holes are written."""
    notes: list[str]
    date_order: str | None = None

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.style, NumberStyle)

    def codes(self, texts: Iterable[str], not_applicable: bool = False) -> list[str]:
        """Typed values, as the controls must be given them to find them in `values`."""
        if isinstance(self.values, Labels):
            assert isinstance(self.style, LabelStyle)
            exact = self.style.match_case
            levels = {plain_form(level, exact): level for level in self.values.levels}
            return [levels.get(plain_form(text, exact), text) for text in texts]
        if not not_applicable:
            return list(texts)
        kind = self.values.dtype.kind.replace("i", "f")
        return [NOT_APPLICABLE[kind][1], *(numbers_among(texts) if kind == "f" else ())]


def numbers_among(texts: Iterable[str]) -> dict[str, float]:
    """The codes that are finite numbers."""
    numbers = {}
    for text in texts:
        with suppress(ValueError):
            numbers[text] = float(text)
    return {text: number for text, number in numbers.items() if np.isfinite(number)}
