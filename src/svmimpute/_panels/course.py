"""What a column does in all units alike: its course in time, and along the groups' labels.

The smoother is given only what this leaves, so a gap follows a curve of growth that it cannot see.
"""

import numpy as np

from .._types import Floats, Indices
from .layout import Layout, group_means, group_sums

LEAST_UNITS = 3
"""Fewer show too little of a path that they share."""
_MOST_KNOTS = 48
"""Finer movements are left to the companions, which need no system solved."""
_ROWS_A_KNOT = 8
"""With fewer, the line follows single units."""
_STIFFNESS = 0.01
"""In steps' weights. It only ties down a knot that no step reaches."""
_LEAST_GROUPS = 10
"""Fewer cannot show that their order matters."""
_SURE_Z = 2.5
"""Most numberings mean nothing, and chance passes this about once in a hundred."""


class Course:
    """The first `n_ordered` outermost groups lie in the order of their labels."""

    def __init__(self, layout: Layout, n_ordered: int = 0) -> None:
        self._layout, self._n_ordered, self._n_knots = layout, n_ordered, 0
        if layout.step and layout.n_units >= LEAST_UNITS:
            knots, times = layout.times, layout.time[layout.timed]
            most = int(np.clip(len(times) // _ROWS_A_KNOT, 2, _MOST_KNOTS))
            if len(knots) > most:
                knots = np.unique(np.quantile(times, np.linspace(0, 1, most), method="nearest"))
            self._n_knots = len(knots)
            places = np.interp(layout.time, knots, np.arange(len(knots)))
            places = np.nan_to_num(places, nan=(len(knots) - 1) / 2)
            before = np.minimum(places.astype(np.intp), len(knots) - 2)
            self._knots = np.array([before, before + 1])
            self._shares = np.array([before + 1 - places, places - before])

    def __call__(self, signals: Floats, known: Indices) -> Floats:
        """At every row, from the known ones."""
        course = self._in_time(signals, known) if self._n_knots else np.zeros_like(signals)
        if self._n_ordered >= _LEAST_GROUPS:
            groups = self._layout.tiers[0]
            means = group_means(groups[known], (signals - course)[known], groups[-1] + 1)
            means[self._n_ordered :] = 0
            means[: self._n_ordered] = _from_either_side(means[: self._n_ordered])
            course += means[groups]
        return course

    def _in_time(self, signals: Floats, known: Indices) -> Floats:
        """A broken line fitted to the steps between known rows, less what chance would explain.

        Steps are free of the units' levels, so it does not matter which units are seen when.
        """
        layout, size = self._layout, self._n_knots
        known = known[layout.timed[known]]
        goes_on = (np.diff(layout.unit[known]) == 0) & (np.diff(layout.time[known]) > 0)
        a, b = known[:-1][goes_on], known[1:][goes_on]
        if len(a) <= size:
            return np.zeros_like(signals)
        # Between a random walk, whose steps vary as they are long, and noise, whose steps do not.
        weights = np.sqrt(layout.step / np.maximum(layout.time[b] - layout.time[a], layout.step))
        steps = signals[b] - signals[a]
        knots = np.vstack([self._knots[:, b], self._knots[:, a]])
        shares = np.vstack([self._shares[:, b], -self._shares[:, a]])
        gram, products = np.zeros(size**2), np.zeros((size, signals.shape[1]))
        for knot, share in zip(knots, shares * weights, strict=True):
            gram += np.bincount((knot * size + knots).ravel(), (share * shares).ravel(), size**2)
            products += group_sums(knot, share[:, None] * steps, size)
        ties = np.diff(np.eye(size), axis=0)
        system = gram.reshape(size, size) + _STIFFNESS * ties.T @ ties + 1  # 1 centres the line
        heights = np.linalg.solve(system, products)
        explained = (heights * products).sum(axis=0)
        by_chance = (weights @ steps**2 - explained) * (size - 1) / (len(a) - size + 1)
        heights *= np.clip(1 - by_chance / (explained + 1e-300), 0, 1)
        return (heights[self._knots] * self._shares[:, :, None]).sum(axis=0)


def _from_either_side(means: Floats) -> Floats:
    """What its two neighbours say of each group's mean, as when units are numbered by site."""
    seen, each = np.flatnonzero(~np.isnan(means[:, 0])), np.arange(len(means))
    if len(seen) < _LEAST_GROUPS:
        return np.zeros_like(means)
    own = means[seen] - means[seen].mean(axis=0)
    before, after = np.searchsorted(seen, each) - 1, np.searchsorted(seen, each, "right")
    before, after = np.where(before < 0, after, before), np.where(after < len(seen), after, before)
    beside = (own[before] + own[after]) / 2
    z = len(seen) ** 0.5 * (own[1:] * own[:-1]).sum(axis=0) / ((own**2).sum(axis=0) + 1e-300)
    slopes = (own * beside[seen]).sum(axis=0) / ((beside[seen] ** 2).sum(axis=0) + 1e-300)
    return beside * np.clip(slopes, 0, 1) * (z > _SURE_Z)
