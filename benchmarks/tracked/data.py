"""Seeded data for the suite."""

import numpy as np
from numpy.typing import NDArray


def rows_and_target(n_rows: int, n_features: int) -> tuple[NDArray, NDArray]:
    """Gaussian rows, and a noisy smooth function of three of their directions."""
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(n_features, 3)))[0]
    X = rng.normal(size=(n_rows, n_features))
    u, v, w = (X @ directions).T
    return X, np.sin(2 * u) + 0.5 * v * w + 0.3 * rng.normal(size=n_rows)


def true_and_holed(n_rows: int, n_columns: int) -> tuple[NDArray, NDArray]:
    """Columns that are curved functions of two hidden ones, and a copy that lacks a fifth."""
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(2, n_columns))
    mixed = rng.normal(size=(n_rows, 2)) @ (mixing / np.linalg.norm(mixing, axis=0))
    true = mixed + np.sin(2 * mixed) + 0.2 * rng.normal(size=mixed.shape)
    return true, np.where(rng.random(true.shape) < 0.2, np.nan, true)


def relative_error(filled: NDArray, true: NDArray, holed: NDArray) -> float:
    """The RMSE on the holes as a share of the column mean's, averaged over columns."""
    holes = np.isnan(holed)
    ours = ((filled - true) ** 2 * holes).sum(axis=0)
    means = ((np.nanmean(holed, axis=0) - true) ** 2 * holes).sum(axis=0)
    return float(np.sqrt(ours / means).mean())
