"""The distribution of a row's holes given its observed cells, under several Gaussians at once.

Put zeros in a row's holes m, and let u = P(x − μ) for the precision matrix P. The holes then have
covariance (P_mm)⁻¹ and mean −(P_mm)⁻¹u_m. So the work goes with the number of holes. Rows with
as many holes form a batch, and rows with the same holes share an inverse. The Gaussians run along
the last axis of every array, which keeps NumPy's inner loops long.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._types import Floats, Indices, Mask

_BATCH_CELLS = 200_000
_SWEEP_SIZE = 8


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows that have the same number of holes."""

    rows: Indices
    holes: Indices
    """Holes by rows: the design column of each."""
    pattern: Indices
    """For each row, the number of its set of holes."""
    pairs: Indices
    """Holes by holes by patterns: flat positions in a square matrix of the design's width."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """What each Gaussian says of one batch."""

    shares: Floats
    """Rows by Gaussians: the probability that the row came from it."""
    means: Floats
    """Holes by rows by Gaussians."""
    covariances: Floats
    """Holes by holes by patterns by Gaussians."""


def batches(missing: Mask, n_gaussians: int, least: int = 0) -> Iterator[Batch]:
    """Group the rows with at least `least` holes."""
    width = missing.shape[1]
    counts = np.count_nonzero(missing, axis=1)
    # A sum of random 64-bit keys tells sets of holes apart.
    keys = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)
    for count in (np.flatnonzero(np.bincount(counts)[least:]) + least).tolist():
        alike = np.flatnonzero(counts == count)
        step = max(256, _BATCH_CELLS // (n_gaussians * max(count**2, width)))
        step = min(step, max(1, 20 * _BATCH_CELLS // max(1, count**2)))
        holes = (np.flatnonzero(missing[alike]) % width).reshape(len(alike), count).T
        signatures = np.take(keys, holes).sum(axis=0)
        order = np.argsort(signatures, kind="stable")
        for start in range(0, len(alike), step):
            part = order[start : start + step]
            is_new = np.concatenate([[True], signatures[part[1:]] != signatures[part[:-1]]])
            distinct = holes[:, part[is_new]]
            pairs = distinct[:, None] * width + distinct[None, :]
            yield Batch(alike[part], holes[:, part], np.cumsum(is_new) - 1, pairs)


class Conditioner:
    """Gaussians with their prior shares, in the form that conditioning needs."""

    def __init__(self, shares: Floats, means: Floats, covariances: Floats) -> None:
        precisions = np.linalg.inv(covariances)
        self._precisions = np.ascontiguousarray(precisions.transpose(1, 2, 0))
        self._offsets = np.einsum("kij,kj->ik", precisions, means)
        self._log_priors = np.log(shares) - 0.5 * (
            np.linalg.slogdet(covariances)[1] + np.einsum("ki,ik->k", means, self._offsets)
        )

    def __call__(self, cells: Floats, batch: Batch) -> Posterior:
        """Condition on a batch's `cells`, which have zeros in their holes."""
        (n_rows, width), n_gaussians = cells.shape, len(self._log_priors)
        products = cells @ self._precisions.reshape(width, -1)
        pulls = products.reshape(-1, n_gaussians).take(
            np.arange(n_rows) * width + batch.holes, axis=0
        )
        pulls -= self._offsets.take(batch.holes, axis=0)
        covariances, log_determinants = _invert(
            self._precisions.reshape(-1, n_gaussians).take(batch.pairs, axis=0)
        )
        means = -np.einsum("ijrk,jrk->irk", covariances.take(batch.pattern, axis=2), pulls)
        if n_gaussians == 1:
            return Posterior(np.ones((n_rows, 1)), means, covariances)
        # The density of the observed cells is that of the row with its holes at their means,
        # over the holes' own density there.
        energy = np.einsum("ri,rik->rk", cells, products.reshape(n_rows, width, n_gaussians))
        energy += np.einsum("irk,irk->rk", means, pulls)
        energy += log_determinants.take(batch.pattern, axis=0)
        logs = cells @ self._offsets + self._log_priors - 0.5 * energy
        shares = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -50))
        return Posterior(shares / shares.sum(axis=1, keepdims=True), means, covariances)


def _invert(blocks: Floats) -> tuple[Floats, Floats]:
    """Inverses and log determinants of positive definite matrices held on the first two axes."""
    if len(blocks) > _SWEEP_SIZE:
        stacked = blocks.transpose(2, 3, 0, 1)
        logs = np.linalg.slogdet(stacked)[1] if blocks.shape[3] > 1 else np.zeros(blocks.shape[2:])
        return np.ascontiguousarray(np.linalg.inv(stacked).transpose(2, 3, 0, 1)), logs
    # Gauss-Jordan on all of them at once: LAPACK's cost for a call would swamp a small matrix.
    determinants = np.ones(blocks.shape[2:])
    for i in range(len(blocks)):
        determinants *= blocks[i, i]
        column = blocks[:, i].copy()
        blocks[:, i] = 0
        blocks[i, i] = 1
        row = blocks[i] / column[i]
        blocks -= column[:, None] * row
        blocks[i] = row
    return blocks, np.log(determinants)
