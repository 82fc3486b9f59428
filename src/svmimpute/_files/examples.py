"""A column's style as a few values that are written in it, and back. A saved model keeps those."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .columns import TextColumn
from .dates import Dates, DateStyle
from .numbers import Numbers, NumberStyle
from .text import Shapes, Text

_EXAMPLES = 8


def examples_of(column: TextColumn) -> list[str]:
    """Numbers or dates from over the column's range, all in its commonest style."""
    style = column.style
    if not isinstance(column.values, np.ndarray):
        return []
    values = np.unique(np.asarray(column.values)[~(column.holes | column.not_applicable)])
    if not len(values):
        return []
    picks = np.linspace(0, len(values) - 1, _EXAMPLES).astype(int).tolist()
    if isinstance(style, NumberStyle):
        # The smallest shows the leading zeros and the exponent.
        picks.append(int(np.where(values == 0, np.inf, np.abs(values)).argmin()))
        style = replace(style, finer=frozenset())
    assert isinstance(style, NumberStyle | DateStyle)
    return style.write(values[np.unique(picks)])


def number_style(examples: Sequence[str], mark: str, decimals: int) -> NumberStyle:
    """The style of numbers that were written with this decimal mark."""
    observed = np.ones(len(examples), bool)
    return Numbers(*_shapes(examples)).style(mark, observed, NumberStyle(decimals=decimals))


def date_style(examples: Sequence[str], kind: str, order: str) -> DateStyle:
    """The style of dates, or of durations, that were written in this order."""
    return Dates(*_shapes(examples), kind).style(order)


def _shapes(examples: Sequence[str]) -> tuple[Shapes, dict[int, str]]:
    encoded = [example.encode() for example in examples]
    edges = np.cumsum([0, *map(len, encoded)])
    shapes = Text(b"".join(encoded), ",", None).cells(edges[:-1], edges[1:]).shapes()
    return shapes, shapes.patterns(np.arange(len(shapes.counts)))
