"""Read each row's groups and time from the columns that `groups` and `time` name."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._types import Floats
from . import objects
from .cells import LABELLED, Cells
from .coding import Coding

_DAY = 86_400 * 10**9  # in nanoseconds


def check_key(control: str, name: Hashable, cells: Cells) -> None:
    """Refuse a column that cannot say where the rows lie."""
    if cells.empty.all():
        raise ValueError(f"{control}= names {name!r}, which has no observed value.")
    if cells.kind == "other":
        raise ValueError(f"{control}= names {name!r}, which holds neither labels nor quantities.")
    if control == "time" and cells.kind in LABELLED and not cells.ordered:
        _read_labels(name, cells.distinct()[0])


def group_labels(coding: Coding, cells: Cells, coded: Floats) -> Floats:
    """The coded column, with a number of its own for each label that was not seen in fitting."""
    unseen = np.isnan(coded) & ~cells.empty
    labels = coded.copy()
    labels[unseen] = len(coding.levels) + cells.without(~unseen).distinct()[1]
    return labels


def times(coding: Coding, cells: Cells, coded: Floats) -> tuple[Floats, float]:
    """Each row's time, and the length of a day in those units, or 0 if they are plain numbers."""
    if not coding.levels:
        return coded, _DAY / coding.step * bool(coding.unit)
    try:
        day = _read_labels(coding.name, coding.levels)[1]
    except ValueError:  # the levels are in order, such as waves of a survey
        return coded, 0.0
    labels, places = cells.distinct()
    found = np.full(len(coded), np.nan)
    found[~cells.empty] = _read_labels(coding.name, labels)[0][places]
    return found, day


def _read_labels(name: Hashable, labels: Sequence[Any]) -> tuple[Floats, float]:
    """Labels that are numbers, or that print as ISO dates, as pandas' months and days do."""
    texts = np.array([str(label) for label in labels])
    if all(objects.is_number(label) for label in labels) or np.char.isdigit(texts).all():
        return texts.astype(np.float64), 0.0
    try:
        return texts.astype("M8[ms]").astype(np.float64), _DAY / 10**6
    except ValueError:
        raise ValueError(
            f"time= names {name!r}, which holds text such as {labels[0]!r}. Convert it to "
            "numbers, dates or an ordered category."
        ) from None
