"""Conditioning on some coordinates of each point, under one Gaussian or a mixture.

svmimpute shares this module. Each call is one native loop, which lets other threads run.
"""

import numpy as np
from numpy.typing import NDArray

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._native.conditioning import condition

_PADDING = 8  # as in conditioning.h


class Conditioner:
    """Gaussians with their prior shares, which run along the first axis of each argument."""

    def __init__(self, shares: Floats, means: Floats, covariances: Floats) -> None:
        self.count, self._width = means.shape
        precisions = np.linalg.inv(covariances)
        offsets = (precisions @ means[:, :, None])[:, :, 0]
        if self.count == 1:
            self.precisions, self.offsets = _padded(precisions[0]), _padded(offsets[0])
            self.log_priors = np.zeros(len(self.offsets))
            return
        self.precisions, self.offsets = _padded(precisions.transpose(1, 2, 0)), _padded(offsets.T)
        energies = np.linalg.slogdet(covariances)[1] + (means * offsets).sum(axis=1)
        self.log_priors = _padded(np.log(shares) - energies / 2)

    def blend(
        self, points: NDArray[np.floating], columns: Indices, moments: np.ndarray, share: float
    ) -> None:
        """Where `points` has NaN, move `moments` by a share of the way to the mean and variance.

        `moments` is two arrays like `points`, whose `columns` are the Gaussians' coordinates.
        """
        if points.dtype not in (np.float32, np.float64) or moments.dtype != points.dtype:
            raise TypeError("The points and the moments must both be float32 or float64.")
        if len(columns) and not 0 <= columns.min() <= columns.max() < points.shape[1]:
            raise IndexError("The points lack some of the columns.")
        condition(_native.instruction_set(), self, points, columns, moments, share, None, None)

    def expected_sums(self, points: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """For each Gaussian, the expected weighted sums of 1, x and xxᵀ: the E step of EM."""
        points = np.ascontiguousarray(points, np.float64).reshape(len(weights), self._width)
        found = [np.zeros_like(a) for a in (self.log_priors, self.offsets, self.precisions)]
        columns, weights = np.arange(self._width), np.ascontiguousarray(weights, np.float64)
        condition(_native.instruction_set(), self, points, columns, None, 1.0, weights, found)
        counts, sums, squares = found
        if self.count == 1:
            sums, squares = sums[None, : self._width], squares[None, :, : self._width]
        else:
            sums, squares = sums.T[: self.count], squares.transpose(2, 0, 1)[: self.count]
        return counts[: self.count], sums, np.tril(squares) + np.tril(squares, -1).swapaxes(1, 2)


def _padded(array: NDArray[np.floating]) -> Floats:
    padded = np.zeros((*array.shape[:-1], -(-array.shape[-1] // _PADDING) * _PADDING))
    padded[..., : array.shape[-1]] = array
    return padded
