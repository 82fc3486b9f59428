"""scikit-learn imputers as rivals: a coded table goes to one as numbers, and comes back coded."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .._coded import CodedTable
from .._types import Floats

_ONE_HOT_LEVELS = 50


def by_name(rivals: Any, taken: Collection[str]) -> dict[str, Any]:
    """Check what the user gave, and name each rival that came without a name for its class."""
    if rivals is None:
        return {}
    if isinstance(rivals, Mapping):
        pairs = [(str(name), rival) for name, rival in rivals.items()]
    else:
        listed = rivals if isinstance(rivals, list | tuple) else [rivals]
        pairs = [(type(_last_step(rival)).__name__, rival) for rival in listed]
    named: dict[str, Any] = {}
    for name, rival in pairs:
        if isinstance(rival, type) or not hasattr(rival, "fit_transform"):
            raise ValueError(
                "rivals= takes instances of scikit-learn imputers, such as KNNImputer(); "
                f"got {rival!r}."
            )
        if name in named or name in taken:
            raise ValueError(
                f"Two methods are called {name!r}. Give rivals= as a dict, with a name for each."
            )
        named[name] = rival
    return named


def fill_with(name: str, rival: Any, table: CodedTable) -> Floats:
    """The table's values as a copy of the rival fills them."""
    from sklearn.base import clone

    # Commonest first, so that a tie between levels goes to the mode.
    orders = [
        np.argsort(-np.bincount(c[~np.isnan(c)].astype(np.intp), minlength=n), kind="stable")
        if n
        else None
        for c, n in zip(table.values.T, table.n_levels, strict=True)
    ]
    blocks = [_as_numbers(*pair) for pair in zip(table.values.T, orders, strict=True)]
    given = np.hstack(blocks)
    rival = clone(rival, safe=False)
    try:
        # Any further columns are the rival's flags.
        filled = np.asarray(rival.fit_transform(given), np.float64)[:, : given.shape[1]]
        for _, step in reversed(getattr(rival, "steps", [])[:-1]):
            filled = np.asarray(step.inverse_transform(filled))
    except Exception as error:
        error.add_note(f"This came from the rival {name!r}.")
        raise
    if filled.shape != given.shape or not np.isfinite(filled).all():
        raise ValueError(
            f"The rival {name!r} did not return every row and column with its holes filled. "
            "It must take NaN as a hole and keep the columns."
        )
    edges = np.cumsum([block.shape[1] for block in blocks])[:-1]
    return np.column_stack(
        [_as_codes(*pair) for pair in zip(np.hsplit(filled, edges), orders, strict=True)]
    )


def _last_step(rival: Any) -> Any:
    return rival.steps[-1][1] if hasattr(rival, "steps") else rival


def _as_numbers(column: Floats, order: np.ndarray | None) -> Floats:
    if order is None:
        return column[:, None]
    empty = np.isnan(column)[:, None]
    if len(order) <= _ONE_HOT_LEVELS:
        return np.where(empty, np.nan, column[:, None] == order)
    return np.where(empty, np.nan, np.argsort(order)[np.nan_to_num(column).astype(np.intp), None])


def _as_codes(block: Floats, order: np.ndarray | None) -> Floats:
    if order is None:
        return block[:, 0]
    if len(order) <= _ONE_HOT_LEVELS:
        return order[block.argmax(axis=1)].astype(np.float64)
    ranks = np.clip(np.rint(block[:, 0]), 0, len(order) - 1).astype(np.intp)
    return order[ranks].astype(np.float64)
