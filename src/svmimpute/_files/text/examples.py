"""A column's style as a few values that are written in it, and back. A saved model keeps those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._table.cells import TEMPORAL
from ..arrays import strings
from .dates import Dates
from .inference import Style, TextColumn
from .labels import LabelStyle
from .numbers import Numbers, NumberStyle
from .shapes import shapes_of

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


def style_of(examples: Sequence[str], kind: str, order: str, usual: NumberStyle) -> Style:
    """The style of dates in this order, or of numbers that have `usual`'s decimal mark."""
    observed = np.ones(len(examples), bool)
    shapes = shapes_of(strings(examples), np.flatnonzero(observed))
    if kind in TEMPORAL:
        return Dates(shapes, len(examples), kind).style(order)
    numbers = Numbers(shapes, len(examples))
    return numbers.style(usual.mark, numbers.values(usual.mark), observed, usual)
