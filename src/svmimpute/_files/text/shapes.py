"""Cells grouped by what they look like when every digit is 0: `€ 0.000,00` or `00 Jan 0000`.

A column of a million numbers has a few dozen such patterns, and each is parsed once.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ..._types import Indices
from ..arrays import Array, bytes_of, from_bytes

_LONGEST = 64  # of a number or a date


@dataclass(frozen=True, eq=False)
class Shape:
    pattern: str
    rows: Indices
    column: Array

    def cells(self, span: range | None = None) -> Array:
        """The cells that have the pattern, or the same span of each."""
        cells = self.column.take(self.rows)
        if span is None or len(span) == len(self.pattern):
            return cells
        return pc.utf8_slice_codeunits(cells, span.start, span.stop)


def zeroed(cells: Array) -> Array:
    data, edges = bytes_of(cells)
    return from_bytes(data.tobytes().translate(bytes.maketrans(b"123456789", b"0" * 9)), edges)


def shapes_of(cells: Array, rows: Indices) -> list[Shape]:
    """The shapes in these rows that may be numbers or dates."""
    coded = zeroed(cells).dictionary_encode()
    codes, patterns = coded.indices.take(rows), coded.dictionary.to_pylist()
    ends = np.bincount(codes, minlength=len(patterns)).cumsum()
    groups = zip(patterns, np.split(rows[pc.sort_indices(codes)], ends), strict=False)
    return [Shape(text, own, cells) for text, own in groups if len(own) and len(text) <= _LONGEST]
