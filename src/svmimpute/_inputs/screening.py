"""The inputs worth a model's attention, when a table has hundreds of columns."""

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices

_STAGES = 6  # each costs a pass over all the inputs, and more find little else


def screen(cells: NDArray[np.floating], owners: Indices, signals: Floats, keep: int) -> Indices:
    """Choose `keep` of the columns, given each design column's owner and the target's signals.

    Each stage adds those that best explain what a linear fit on the earlier ones has left, so
    that many copies of one strong input do not crowd out a weaker, independent one.
    """
    seen = ~np.isnan(cells)
    cells = np.where(seen, cells, 0.0)
    cells = np.where(seen, cells - cells.sum(axis=0) / np.maximum(seen.sum(axis=0), 1), 0.0)
    sizes = np.einsum("ij,ij->j", cells, cells) + 1.0
    residuals = signals = signals - signals.mean(axis=0)
    columns, positions = np.unique(owners, return_inverse=True)
    chosen = np.zeros(len(columns), dtype=bool)
    for stage in range(1, _STAGES + 1):
        merit = np.zeros(len(columns))
        np.maximum.at(merit, positions, ((cells.T @ residuals) ** 2).sum(axis=1) / sizes)
        merit[chosen] = np.inf
        chosen[np.argsort(-merit, kind="stable")[: keep * stage // _STAGES]] = True
        basis = cells[:, chosen[positions]]
        gram = basis.T @ basis + 0.05 * len(basis) * np.eye(basis.shape[1])
        residuals = signals - basis @ np.linalg.solve(gram, basis.T @ signals)
    return columns[chosen]
