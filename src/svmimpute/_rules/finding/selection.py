"""Which few columns nearly determine a column linearly, when hardly any row is complete.

Each column picks others by forward selection, on the rows that have all that it has picked.
"""

from collections.abc import Iterator

import numpy as np

from ..._types import Floats, Indices, Mask

UNEXPLAINED = 0.004
"""The most of a column's variance that rounding alone is taken to leave."""
_EXACT = 1e-11
_ROWS = 400
_SPARE_ROWS = 5
_SHORTLIST = 10
"""So many of the columns that go best with a residual are tried in full."""
_LEAST_GAIN = 0.025
"""Of the residual variance. Each part of a sum of up to 40 gains more."""
_MOST_TERMS = 40
_BATCH = 32


def near_dependencies(cells: Floats, wanted: Mask) -> Iterator[list[int]]:
    """Lists of columns, of which the first is nearly a linear function of the others."""
    holes = np.count_nonzero(np.isnan(cells), axis=0)
    rows = np.argsort(holes, kind="stable")[:_ROWS]
    n_complete = np.count_nonzero(holes[rows] == 0)
    scores, seen, weights = _standardised(cells[:, rows])
    # A difference is hard to find from its own side, so in a narrow table every column tries.
    targets = np.flatnonzero(wanted | (len(cells) <= 2 * _BATCH))
    if n_complete >= len(cells) + 2 * _SPARE_ROWS:
        targets = targets[_explained(scores[:, :n_complete], weights[:n_complete])[targets]]
    for start in range(0, len(targets), _BATCH):
        yield from _forward(scores, seen, weights, targets[start : start + _BATCH])


def _standardised(cells: Floats) -> tuple[Floats, Floats, Floats]:
    """Scores with 0 for empty cells, which cells are seen, and the weight that each row was given.

    Weights keep an exact relation, and stop a few giant rows from choosing the columns.
    """
    seen = ~np.isnan(cells)
    counts = np.maximum(seen.sum(axis=1), 1)
    centred = cells - np.sort(cells, axis=1)[np.arange(len(cells)), (counts - 1) // 2, None]
    centred[~seen] = 0
    centred /= (np.abs(centred).sum(axis=1) / counts + 1e-300)[:, None]
    weights = 1 / (1 + np.abs(centred).max(axis=0) / 3)
    return centred * weights, seen.astype(np.float64), weights


def _explained(scores: Floats, weights: Floats) -> Mask:
    """The columns that all the others together nearly determine, in complete rows."""
    centred = scores - np.outer(scores @ weights / (weights @ weights), weights)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300
    inverse = np.linalg.inv(centred @ centred.T + 1e-12 * np.eye(len(scores)))
    freedom = 1 - len(scores) / len(weights)
    return np.abs(inverse.diagonal()) * freedom * UNEXPLAINED > 1


def _forward(
    scores: Floats, seen: Floats, weights: Floats, targets: Indices
) -> Iterator[list[int]]:
    chosen, rows = targets[:, None], seen[targets]
    residuals = (
        scores[targets]
        - rows * weights * ((scores[targets] @ weights / (rows @ weights**2 + 1e-300))[:, None])
    )
    unexplained = np.ones(len(targets))
    least = 2 * np.log(len(scores)) + 5
    squares = scores**2
    while len(chosen):
        each = np.arange(len(chosen))
        agreement = (residuals @ scores.T) ** 2 / (
            residuals**2 @ seen.T * (rows @ squares.T) + 1e-300
        )
        agreement[each[:, None], chosen] = -1
        width = min(_SHORTLIST if chosen.shape[1] > 1 else 3, len(scores) - chosen.shape[1])
        going = np.zeros(len(chosen), bool)
        if width and chosen.shape[1] <= _MOST_TERMS:
            options = np.argpartition(-agreement, width - 1, axis=1)[:, :width]
            designs, factors = _fits(scores, seen, weights, chosen, rows, options)
            after, gain = factors[..., -1, -1] ** 2, factors[..., -1, -2] ** 2
            spare = (seen[options] @ rows[:, :, None])[..., 0] - chosen.shape[1] - 1
            novel = factors[..., -2, -2] ** 2 > _EXACT * (factors[..., -2, :] ** 2).sum(axis=-1)
            evidence = spare * np.log1p(gain / after) * (novel & (spare >= _SPARE_ROWS))
            best = evidence.argmax(axis=1)
            going = (evidence[each, best] > least) & ((gain / after)[each, best] > _LEAST_GAIN)
            going &= unexplained > _EXACT
        yield from chosen[~going & (unexplained < UNEXPLAINED)].tolist()
        if not going.any():
            return
        at = each[going], best[going]
        chosen = np.column_stack([chosen[going], options[at]])
        rows, factor = rows[going] * seen[options[at]], factors[at]
        unexplained = after[at] / ((factor[:, -1, 1:] ** 2).sum(axis=1))
        last = np.linalg.inv(factor)[:, -1:, :]
        residuals = (last @ designs[at])[:, 0]


def _fits(
    scores: Floats, seen: Floats, weights: Floats, chosen: Indices, rows: Floats, options: Indices
) -> tuple[Floats, Floats]:
    """For each target and option the design, and the Cholesky factor of its products.

    A design's lines are the constant, the columns chosen so far, the option, and the target.
    """
    lines = chosen.shape[1] + 2
    present = (seen[options] * rows[:, None])[:, :, None]
    designs = np.empty((*options.shape, lines, len(weights)))
    designs[:, :, 0] = weights
    designs[:, :, 1:-2] = scores[chosen[:, 1:]][:, None]
    designs[:, :, -2] = scores[options]
    designs[:, :, -1] = scores[chosen[:, 0]][:, None]
    designs *= present
    products = designs @ designs.swapaxes(2, 3)
    diagonal = np.einsum("...ii->...i", products)
    diagonal += 1e-13 * diagonal + 1e-100
    return designs, np.asarray(np.linalg.cholesky(products), np.float64)
