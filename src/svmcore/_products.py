"""Projections, moments and neighbours of the rows of a narrow table.

svmimpute shares this module. Each call is one native loop, which lets other threads run, where
NumPy would take several passes and hand the interpreter's lock back and forth between them.
"""

import numpy as np
from numpy.typing import NDArray

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._native import products

Rows = NDArray[np.floating]


def project(
    points: Rows,
    centre: Floats,
    matrix: Floats,
    offsets: Floats | None = None,
    out: Rows | None = None,
) -> Rows:
    """(points − centre) @ matrix + offsets, in the first columns of `out` if that is given."""
    out = np.empty((len(points), matrix.shape[1])) if out is None else out
    given = _rows(points), _f64(centre), _f64(matrix), None if offsets is None else _f64(offsets)
    products.project(_native.instruction_set(), *given, out)
    return out


def moments(
    left: Rows, right: Rows | None = None, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The means and the covariances of the columns of two arrays, side by side."""
    right = np.empty((len(left), 0)) if right is None else right
    # Sums of squares about a row of the table itself lose no digits to a far mean.
    typical = 0 if weights is None or weights[0] else weights.argmax()
    origin = np.concatenate([left[typical], right[typical]], dtype=np.float64)
    sums = np.empty((len(origin) + 1, len(origin) + 1))
    given = _rows(left), _rows(right), origin, None if weights is None else _f64(weights)
    products.sum_squares(_native.instruction_set(), *given, sums)
    sums /= sums[-1, -1]
    shift = sums[-1, :-1]
    return origin + shift, sums[:-1, :-1] - shift[:, None] * shift


def nearest(candidates: Rows, points: Rows, k: int) -> tuple[Indices, NDArray[np.float32]]:
    """For each point its k nearest candidates, nearest first, and their squared distances."""
    found, squares = np.empty((len(points), k), np.intp), np.empty((len(points), k), np.float32)
    given = (np.ascontiguousarray(rows, np.float32) for rows in (candidates, points))
    products.nearest(_native.instruction_set(), *given, found, squares)
    return found, squares


def _rows(array: Rows) -> Rows:
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def _f64(array: Rows) -> Floats:
    return np.ascontiguousarray(array, np.float64)
