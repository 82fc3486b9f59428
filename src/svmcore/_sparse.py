"""Dot products and distances between sparse rows, which are never made dense."""

import numpy as np
from scipy.sparse import csr_array

from svmcore._checks import Floats, PointArray

_NEAR = 1e-5
"""Below this share of the two squared norms, a squared distance has lost too many digits."""
_PAIRS_AT_ONCE = 4096


def squared_norms(X: PointArray) -> Floats:
    return np.asarray(X.multiply(X).sum(axis=1)).ravel()


class SparsePoints:
    """Points made ready to meet many batches of others."""

    def __init__(self, Z: PointArray) -> None:
        self._points = csr_array(Z)
        self._transposed = self._points.T.tocsr()
        self._norms = squared_norms(self._points)

    def dot_products(self, X: PointArray) -> Floats:
        return (csr_array(X) @ self._transposed).toarray()

    def squared_distances(self, X: PointArray) -> Floats:
        X = csr_array(X)
        norms = squared_norms(X)[:, None] + self._norms
        distances = self.dot_products(X)
        distances *= -2
        distances += norms
        norms *= _NEAR
        rows, columns = np.nonzero(distances < norms)
        for first in range(0, len(rows), _PAIRS_AT_ONCE):
            i, j = rows[first : first + _PAIRS_AT_ONCE], columns[first : first + _PAIRS_AT_ONCE]
            distances[i, j] = squared_norms(X[i] - self._points[j])
        return distances
