"""Checks of arguments, made once at the edge."""

import numbers
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmcore import _native

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
PointArray: TypeAlias = Any
"""One point a row: a C-contiguous float64 array, or a float64 CSR matrix.

A callable kernel also takes objects of any kind, as a list or an array of one dimension.
"""


class Range(NamedTuple):
    least: float
    """With `most`, NaN if any value is."""
    most: float
    least_size: float
    """Of the values that are not zero."""
    n_zeros: int

    @property
    def most_size(self) -> float:
        return max(self.most, -self.least)


def find_range(values: Floats) -> Range:
    return Range(*_native.find_range(values))


def is_sparse(X: object) -> bool:
    # Asking SciPy would import it, which takes longer than most solves.
    return hasattr(X, "tocsr")


def as_points(X: Any, name: str = "X") -> PointArray:
    """Finite points in the layout that the kernels read. `X` is copied only if it must be."""
    if np.iscomplexobj(X):
        raise ValueError(f"{name} holds complex numbers; kernels take real ones.")
    if is_sparse(X):
        if X.format != "csr" or X.dtype != np.float64:
            X = X.tocsr().astype(np.float64)
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
    else:
        X = np.asarray(X, dtype=np.float64, order="C")
        X = X if X.flags.aligned else X.copy()
    if X.ndim != 2 or X.shape[1] == 0:
        raise ValueError(
            f"{name} must have one row a point and at least one column; its shape is {X.shape}."
        )
    require_finite(X.data if is_sparse(X) else X, name)
    return X


def is_objects(X: Any) -> bool:
    """Whether `X` is a sequence of things other than rows of numbers, such as strings."""
    if isinstance(X, str | bytes) or is_sparse(X) or not hasattr(X, "__len__"):
        return False
    try:
        array = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if array.ndim == 2 and array.dtype.kind in "OUS":
            array.astype(np.float64)
    except (TypeError, ValueError):
        return True
    return array.ndim > 2 or (array.ndim == 1 and array.size > 0 and array.dtype.kind not in "fiub")


def as_arguments(X: Any, name: str = "X") -> PointArray:
    """What a callable kernel is given: checked points, or the caller's objects."""
    if not is_objects(X):
        return as_points(X, name)
    return list(X) if isinstance(X, list | tuple) else np.asarray(X)


def count_rows(X: PointArray) -> int:
    return int(X.shape[0]) if is_sparse(X) else len(X)


def take_rows(X: PointArray, rows: Indices | slice) -> PointArray:
    if isinstance(X, list) and not isinstance(rows, slice):
        return [X[row] for row in rows]
    if isinstance(X, np.ndarray) and not isinstance(rows, slice):
        return X.take(rows, axis=0)  # three times as quick as indexing, for short rows
    return X[rows]


def require_finite(values: Floats, name: str) -> None:
    if not _native.all_finite(np.ascontiguousarray(values, dtype=np.float64)):
        raise ValueError(f"{name} contains NaN or infinity. Remove or fill those values first.")


def as_row_values(values: Any, n_rows: int, name: str) -> Floats:
    """A private copy of one number for each row."""
    array = np.array(values, dtype=np.float64, order="C")
    if array.shape != (n_rows,):
        raise ValueError(
            f"{name} must hold one number for each of the {n_rows} rows; "
            f"its shape is {array.shape}."
        )
    return array


def require_number(
    value: Any, name: str, *, above: float = -np.inf, at_least: float = -np.inf, whole: bool = False
) -> None:
    # Asking the abstract classes is slow, so the usual types come first.
    kinds = (int, numbers.Integral) if whole else (float, int, numbers.Real)
    if isinstance(value, kinds) and above < float(value) < np.inf and float(value) >= at_least:
        return
    wanted = "a whole number" if whole else "a finite number"
    if above > -np.inf:
        wanted += f" above {above:g}"
    if at_least > -np.inf:
        wanted += f" of at least {at_least:g}"
    raise ValueError(f"{name} must be {wanted}; got {value!r}.")


def require_choice(value: Any, name: str, choices: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
