"""Cells grouped by what they look like when every digit is 0: `€ 0.000,00` or `00 Jan 0000`.

A column of a million numbers has a few dozen such patterns, and each is parsed once.
"""

import numpy as np
import pyarrow.compute as pc

from ..._types import Indices, Mask
from ..arrays import Array, bytes_of, from_bytes

_LONGEST = 64  # bytes
_ZERO = np.uint8(ord("0"))


def zeroed(cells: Array) -> Array:
    data, edges = bytes_of(cells)
    return from_bytes(data.tobytes().translate(bytes.maketrans(b"123456789", b"0" * 9)), edges)


class Shapes:
    def __init__(self, cells: Array) -> None:
        coded = zeroed(cells).dictionary_encode()
        self.cells, self.patterns = cells, coded.dictionary
        self.codes = np.asarray(coded.indices).astype(np.intp)
        self.counts = np.bincount(self.codes, minlength=len(self.patterns))

    def texts(self, rows: Mask | slice) -> dict[int, str]:
        """The patterns of some cells, but for those that are too long to be numbers or dates."""
        is_used = np.bincount(self.codes[rows], minlength=len(self.counts)) > 0
        shapes = np.flatnonzero(is_used & (np.asarray(pc.binary_length(self.patterns)) <= _LONGEST))
        return dict(zip(shapes.tolist(), self.patterns.take(shapes).to_pylist(), strict=True))

    def rows(self, *shapes: int) -> Indices:
        """The cells that have any of these patterns."""
        return np.flatnonzero(np.isin(np.arange(len(self.counts)), shapes)[self.codes])

    def digits(self, shape: int) -> np.ndarray:
        """The digits of the cells that have one pattern, a row for each cell."""
        cells = bytes_of(self.cells.take(self.rows(shape)))[0].reshape(self.counts[shape], -1)
        return cells[:, cells[0] - _ZERO < 10] - _ZERO

    def with_leading_zero(self) -> set[int]:
        """The patterns in which some cell's first digit is 0."""
        (data, edges), first = bytes_of(self.cells), pc.find_substring(self.patterns, "0")
        return {*np.unique(self.codes[data[edges[:-1] + np.asarray(first)[self.codes]] == _ZERO])}
