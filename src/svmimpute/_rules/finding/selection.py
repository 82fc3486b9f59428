"""Which few columns nearly determine a column linearly, when hardly any row is complete.

Each column picks others by forward selection, on the rows that have all that it has picked.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..._types import Floats, Indices, Mask

UNEXPLAINED = 0.004
"""The most of a column's variance that rounding alone is taken to leave."""
_EXACT = 1e-11  # of a variance: what floating point alone leaves
_ROWS = 400  # those with the fewest holes; more would cost time and choose the same columns
_SPARE_ROWS = 5  # beyond one for each term, or any columns would fit
_SHORTLIST = 10
"""So many of the columns that go best with a residual are tried in full."""
_LEAST_GAIN = 0.025
"""Of the residual variance. Each part of a sum of up to 40 gains more."""
_MOST_TERMS = 40
_BATCH = 32  # targets at a time, so that their designs stay in the cache
_SHORTEST_RUN = 5  # the selection finds shorter ones
_LEVEL = 0.15  # of its widest part's range: how far rounding may move a constant sum


def near_dependencies(cells: Floats, wanted: Mask) -> Iterator[list[int]]:
    """Lists of columns, of which the first is nearly a linear function of the others."""
    holes = np.isnan(cells).sum(axis=0, dtype=np.int16)  # which sorts in linear time
    rows = np.argsort(holes, kind="stable")[:_ROWS]
    n_complete = np.count_nonzero(holes[rows] == 0)
    scores, seen, weights = _standardised(cells[:, rows])
    # A difference is hard to find from its own side, so in a narrow table every column tries.
    targets = np.flatnonzero(wanted | (len(cells) <= 2 * _BATCH))
    if n_complete >= len(cells) + 2 * _SPARE_ROWS:
        targets = targets[_explained(scores[:, :n_complete], weights[:n_complete])[targets]]
    columns = _Columns(scores, seen, weights)
    for start in range(0, len(targets), _BATCH):
        yield from columns.forward(targets[start : start + _BATCH])


def constant_runs(cells: Floats) -> Iterator[list[int]]:
    """Neighbouring columns with a nearly constant sum, such as shares or a category's indicators.

    Each of many such parts says too little of another for a selection to get started.
    """
    cells = cells[:, : 2 * _ROWS]
    ranges = np.fmax.reduce(cells, axis=1) - np.fmin.reduce(cells, axis=1)
    sums, widest = cells, ranges
    for length in range(2, min(len(cells), _MOST_TERMS) + 1):
        sums, widest = sums[:-1] + cells[length - 1 :], np.fmax(widest[:-1], ranges[length - 1 :])
        if length >= _SHORTEST_RUN:
            enough = np.count_nonzero(sums == sums, axis=1) >= length + _SPARE_ROWS
            if not enough.any():
                return
            level = np.fmax.reduce(sums, axis=1) - np.fmin.reduce(sums, axis=1) < _LEVEL * widest
            yield from ([*range(j, j + length)] for j in np.flatnonzero(enough & level))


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


class _Columns:
    def __init__(self, scores: Floats, seen: Floats, weights: Floats) -> None:
        self.scores, self.seen, self.weights = scores, seen, weights

    @cached_property
    def _coarse(self) -> list[np.ndarray]:
        """A shortlist needs only single precision, and in a wide table it is most of the cost."""
        lines = self.scores, self.seen, self.scores**2
        return [np.ascontiguousarray(each.T, np.float32) for each in lines]

    def forward(self, targets: Indices) -> Iterator[list[int]]:
        scores, seen, weights = self.scores, self.seen, self.weights
        chosen, rows = targets[:, None], seen[targets]
        means = scores[targets] @ weights / (rows @ weights**2 + 1e-300)
        residuals = scores[targets] - rows * weights * means[:, None]
        unexplained = np.ones(len(targets))
        least = 2 * np.log(len(scores)) + 5
        while len(chosen):
            each = np.arange(len(chosen))
            width = min(_SHORTLIST if chosen.shape[1] > 1 else 3, len(scores) - chosen.shape[1])
            going = np.zeros(len(chosen), bool)
            if width and chosen.shape[1] <= _MOST_TERMS:
                options = self._shortlist(residuals, rows, chosen, width)
                factors = self._factors(chosen, rows, options)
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
            residuals = (np.linalg.inv(factor)[:, -1:, :] @ self._design(chosen, rows))[:, 0]

    def _shortlist(self, residuals: Floats, rows: Floats, chosen: Indices, width: int) -> Indices:
        """For each target, the columns that go best with its residuals."""
        (scores, seen, squares), left = self._coarse, residuals.astype(np.float32)
        sizes = (left**2 @ seen) * (rows.astype(np.float32) @ squares)
        agreement = (left @ scores) ** 2 / (sizes + np.float32(1e-30))
        agreement[np.arange(len(chosen))[:, None], chosen] = -1
        return np.argpartition(-agreement, width - 1, axis=1)[:, :width]

    def _design(self, chosen: Indices, rows: Floats) -> Floats:
        """For each target, in its rows: the constant, the chosen columns, and itself."""
        design = np.empty((len(chosen), chosen.shape[1] + 1, len(self.weights)))
        design[:, 0] = self.weights
        design[:, 1:] = self.scores[np.roll(chosen, -1, axis=1)]
        design *= rows[:, None]
        return design

    def _factors(self, chosen: Indices, rows: Floats, options: Indices) -> Floats:
        """For each target and option, the Cholesky factor of the products of its design's lines,
        with the option's last but one, in the rows that have the option too.
        """
        design, own, seen = self._design(chosen, rows), self.scores[options], self.seen[options]
        size = design.shape[1]
        places = [*range(size - 1), size]
        products = np.zeros((*options.shape, size + 1, size + 1))
        for k, place in enumerate(places):  # only the lower triangle is read
            lines = (design[:, : k + 1] * design[:, k, None]).swapaxes(1, 2)
            products[:, :, place, places[: k + 1]] = seen @ lines
        crossed = own @ design.swapaxes(1, 2)
        products[:, :, -2, :-2], products[:, :, -1, -2] = crossed[..., :-1], crossed[..., -1]
        products[:, :, -2, -2] = (own**2 @ rows[:, :, None])[..., 0]
        diagonal = np.einsum("...ii->...i", products)
        diagonal += 1e-13 * diagonal + 1e-100
        return np.asarray(np.linalg.cholesky(products), np.float64)
