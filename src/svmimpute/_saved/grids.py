"""Points that lie on the models' grid, exactly, in as few bits as each coordinate needs."""

import numpy as np
from numpy.typing import NDArray

from .._models.local import GRID_STEPS

_MOST_BITS = 16
_LEAST_CELLS = 200  # fewer would not repay their description

Packed = tuple[NDArray[np.uint8], int, list[int], list[int]]
"""The bits, the number of rows, and each column's least step and number of bits."""


def pack(array: np.ndarray) -> Packed | None:
    """None unless the array is such points."""
    if array.dtype != np.float32 or array.ndim != 2 or array.size < _LEAST_CELLS:
        return None
    if not np.abs(array).max() < 2 ** (_MOST_BITS - 1) / GRID_STEPS:
        return None
    steps = (array * GRID_STEPS).astype(np.int32, order="C")
    if not np.array_equal(steps, array * GRID_STEPS):
        return None
    least = steps.min(axis=0)
    steps = (steps - least).astype("<u2")
    widths = [max(1, most.bit_length()) for most in steps.max(axis=0).tolist()]
    bits = np.unpackbits(steps.view(np.uint8), axis=1, bitorder="little")[:, _in_use(widths)]
    return np.packbits(bits, bitorder="little"), len(array), least.tolist(), widths


def unpack(data: np.ndarray, n_rows: int, least: list[int], widths: list[int]) -> np.ndarray:
    used = _in_use(widths)
    # With a bit a cell at least, a file cannot ask for much more memory than its own size.
    if min(widths) < 1 or len(data) != (n_rows * used.sum() + 7) // 8:
        raise ValueError("the bits do not match their description")
    given = np.unpackbits(data, count=n_rows * used.sum(), bitorder="little")
    bits = np.zeros((n_rows, len(used)), np.uint8)
    bits[:, used] = given.reshape(n_rows, -1)
    steps = np.packbits(bits, axis=1, bitorder="little").view("<u2") + np.array(least, np.int32)
    return (steps / GRID_STEPS).astype(np.float32)


def _in_use(widths: list[int]) -> NDArray[np.bool_]:
    return (np.arange(_MOST_BITS) < np.array(widths)[:, None]).ravel()
