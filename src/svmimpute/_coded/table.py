"""A table as the models see it: numbers and level codes, with NaN for holes."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats, Mask


@dataclass(frozen=True, eq=False)
class CodedTable:
    """The columns that take part in imputation, free of names and frame libraries."""

    values: Floats
    """Rows by columns. A category holds its level's code, from 0. An empty cell is NaN."""
    n_levels: tuple[int, ...]
    """For each column, its number of levels, or 0 if it is numeric."""
    weights: Floats | None = None
    """Row weights, with mean 1."""
    not_applicable: Mask | None = None
    """Empty cells that are not holes: they stay empty, and being empty is itself an input."""

    @property
    def row_weights(self) -> Floats:
        """The weights, or ones."""
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @property
    def holes(self) -> Mask:
        """The empty cells that have a true value."""
        empty = np.isnan(self.values)
        return empty if self.not_applicable is None else empty & ~self.not_applicable


@dataclass(frozen=True)
class Plan:
    """Which columns get a model, and what each model may look at."""

    targets: tuple[int, ...]
    inputs: tuple[tuple[int, ...], ...]
    """For every column of the table, the columns that may be used to fill it; never itself."""
