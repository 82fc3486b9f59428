"""Weighted sums, variances and shrunken means by group.

svmimpute shares this module. Each call is one native loop, which lets other threads run.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmcore._checks import Floats
from svmcore._native import groups


class HeldMeans(NamedTuple):
    """Each field has a row for each column of terms."""

    of_groups: Floats
    of_rows: Floats
    """The mean of the row's group without the row's own fold."""
    products: Floats
    """For those means z and the terms y, the sums of z², y², zy and (zy)²."""


class Grouping:
    """Rows with a group and a weight each. Terms have a row for each, and one column or more."""

    def __init__(self, ids: NDArray[np.integer], weights: Floats, n_groups: int) -> None:
        self._n_groups = n_groups
        self._native = groups.Grouping(np.ascontiguousarray(ids, np.intp), _f64(weights), n_groups)

    def sums(self, terms: NDArray[np.floating]) -> Floats:
        sums = np.zeros((self._n_groups, terms.shape[1]))
        self._native.add(_f64(terms), sums)
        return sums

    def variances(self, terms: NDArray[np.floating]) -> tuple[Floats, Floats]:
        """Within and between groups, by the analysis of variance. Neither is ever zero."""
        within, between = np.empty((2, terms.shape[1]))
        self._native.analyse(_f64(terms), within, between)
        return within, between

    def held_means(
        self, terms: Floats, folds: NDArray[np.int8], n_folds: int, prior: float, n_bands: int = 0
    ) -> HeldMeans:
        """Each sum over its count plus a `prior` number of rows.

        With `n_bands`, all groups but the last are cut into so many bands of neighbours, and the
        terms first lose their band's mean.
        """
        width = terms.shape[1]
        found = HeldMeans(*(np.empty((width, n)) for n in (self._n_groups, len(terms), 4)))
        self._native.shrink(_f64(terms), folds, n_folds, prior, n_bands, *found)
        return found


def _f64(array: NDArray[np.floating]) -> Floats:
    return np.ascontiguousarray(array, np.float64)
