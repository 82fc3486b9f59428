"""A column's style as a few values that are written in it, and back. A saved model keeps those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import strings
from .dates import Dates, DateStyle
from .inference import TextColumn
from .labels import LabelStyle
from .numbers import Numbers, NumberStyle
from .shapes import Shapes

_EXAMPLES = 8


def examples_of(column: TextColumn) -> list[str]:
    """Numbers or dates from over the column's range, all in its commonest style."""
    if isinstance(style := column.style, LabelStyle) or not len(known := column.values.drop_null()):
        return []
    values = np.unique(np.asarray(known))
    picks = np.linspace(0, len(values) - 1, _EXAMPLES).astype(int).tolist()
    if isinstance(style, NumberStyle):
        # The smallest shows the leading zeros and the exponent.
        picks.append(int(np.where(values == 0, np.inf, np.abs(values)).argmin()))
        style = replace(style, finer=frozenset())
    return style.write(values[np.unique(picks)]).to_pylist()


def number_style(examples: Sequence[str], mark: str, decimals: int) -> NumberStyle:
    """The style of numbers that were written with this decimal mark."""
    numbers, observed = Numbers(*_shapes(examples)), np.ones(len(examples), bool)
    return numbers.style(mark, numbers.values(mark), observed, NumberStyle(decimals=decimals))


def date_style(examples: Sequence[str], kind: str, order: str) -> DateStyle:
    """The style of dates, or of durations, that were written in this order."""
    return Dates(*_shapes(examples), kind).style(order)


def _shapes(examples: Sequence[str]) -> tuple[Shapes, dict[int, str]]:
    shapes = Shapes(strings(examples))
    return shapes, shapes.texts(slice(None))
