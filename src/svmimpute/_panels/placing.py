"""Finding the place of a row that lacks its group or its time.

Each place on offer costs as much as the row's values would be surprising there. A place is barred
if the row would break a constant, or would be its unit's second at one time where none has two.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from .._coded import Keys
from .._types import Floats, Indices
from .constants import find_constants, spread
from .interpolation import around, simple_fill
from .layout import Layout, starts

_MOST_OFFERS = 300_000  # of a place to a row; past this, only a sorted table says where to look
_MOST_COLUMNS = 30  # more than tell places apart
_IN_ORDER = 10  # so many rows that go on from the one before, and none that does not, are no chance
_OUT_OF_ORDER = 20.0  # costs more than any likely values save
_EVEN = 0.12  # steps this close to the usual one are even: months differ by a tenth


@dataclass(frozen=True, eq=False)
class Placer:
    values: Floats
    n_levels: tuple[int, ...]
    n_own: int
    """The rows after so many are remembered ones, which are not moved and lie in no order."""
    rng: np.random.Generator | None = None
    """With this a place is drawn, and otherwise it is the likeliest."""

    def place(self, keys: Keys) -> Keys:
        """The keys, with those holes filled for which there is a place."""
        if np.isnan(keys.groups[: self.n_own]).any():
            keys = self._in_units(keys)
        if keys.time is not None and np.isnan(keys.time[: self.n_own]).any():
            keys = self._at_times(keys, keys.time)
        return keys

    def _in_units(self, keys: Keys) -> Keys:
        lost = np.flatnonzero(np.isnan(keys.groups[: self.n_own]).any(axis=1))
        hosts = np.flatnonzero(~np.isnan(keys.groups).any(axis=1))
        if not len(hosts):
            return keys
        layout = Layout.of(keys.take(hosts))
        unit, labels = layout.unit[layout.places], keys.groups[hosts[layout.order[layout.firsts]]]
        own = unit[hosts < self.n_own]
        after = np.searchsorted(hosts, lost)
        beside = unit[np.clip(after[:, None] + [-1, 0], 0, len(unit) - 1)]
        is_sorted = len(own) - _IN_ORDER >= starts(own).sum() == len(np.unique(own))
        between = is_sorted & (after > 0) & (after < len(own))
        if len(lost) * layout.n_units <= _MOST_OFFERS:
            which, units = np.divmod(np.arange(len(lost) * layout.n_units), layout.n_units)
        else:
            which, units = np.flatnonzero(between).repeat(2), beside[between].ravel()
        costs = _OUT_OF_ORDER * (between[which] & (beside[which] != units[:, None]).all(axis=1))
        costs -= np.log(np.bincount(unit))[units]
        rows, offers = lost[which], replace(keys.take(lost[which]), groups=labels[units])
        fits = np.flatnonzero(~(np.abs(keys.groups[rows] - offers.groups) > 0).any(axis=1))
        return self._best(keys, hosts, rows[fits], offers.take(fits), costs[fits])

    def _at_times(self, keys: Keys, time: Floats) -> Keys:
        j, grouped = keys.columns[-1], ~np.isnan(keys.groups).any(axis=1)
        lost = np.flatnonzero((np.isnan(time) & grouped)[: self.n_own])
        hosts = np.flatnonzero(~np.isnan(time) & grouped)
        times = np.unique(time[~np.isnan(time)])
        if not (len(lost) and len(hosts) and len(times)):
            return keys
        if not self.n_levels[j]:
            times = _with_gaps_filled(times, and_ends=len(hosts) < 2 * len(times))
        hints = _by_order(keys.take(np.arange(self.n_own)), lost)
        width = min(max(_MOST_OFFERS // len(lost), 4), len(times))
        if width < len(times):
            lost, hints = lost[~np.isnan(hints)], hints[~np.isnan(hints)]
        hinted = np.interp(hints, times, np.arange(len(times)))
        first = np.clip(np.ceil(np.nan_to_num(hinted)) - width // 2, 0, len(times) - width)
        places = first.astype(np.intp)[:, None] + np.arange(width)
        costs = _OUT_OF_ORDER * np.nan_to_num(np.abs(places - hinted[:, None]))
        rows = lost.repeat(width)
        offers = replace(keys.take(rows), time=times[places.ravel()])
        return self._best(keys, hosts, rows, offers, costs.ravel())

    def _best(self, keys: Keys, hosts: Indices, rows: Indices, offers: Keys, costs: Floats) -> Keys:
        """Give each of the rows one of its offers, so that their costs sum to the least."""
        if not len(rows):
            return keys
        layout = Layout.of(keys.take(hosts).followed_by(offers))
        held, offered = np.split(layout.places, [len(hosts)])
        costs = costs + self._surprise(layout, keys, hosts, rows)
        costs -= 0 if self.rng is None else self.rng.gumbel(size=len(rows))
        slots, n_held = np.arange(len(rows)), np.bincount(layout.occasion[held], None, len(layout))
        if n_held.max() == 1 and keys.time is not None:
            slots = layout.occasion[offered]
            costs[n_held[slots] > 0] = np.inf
        lost, which = np.unique(rows, return_inverse=True)
        names = which * len(layout) + slots
        names, kept = np.unique(np.where(np.isinf(costs), -1, names), return_index=True)
        names, kept = names[names >= 0], kept[names >= 0]
        if not len(kept):
            return keys
        # Each row has a further slot of its own, dearer than any other, in which it stays lost.
        # Prices are whole, as the solver takes a step for each small difference between them.
        prices, each = np.rint(1 + 20 * (costs[kept] - costs[kept].min())), np.arange(len(lost))
        edges = np.append(which[kept], each), np.append(slots[kept], len(layout) + each)
        prices = np.append(prices, np.full(len(lost), 2 * prices.max()))
        graph = csr_array((prices, tuple(np.array(edges, np.int32))))  # SciPy 1.11 takes no wider
        movers, taken = min_weight_full_bipartite_matching(graph)
        chosen = kept[np.searchsorted(names, (movers * len(layout) + taken)[taken < len(layout)])]
        sources = np.arange(len(keys.groups))
        sources[rows[chosen]] = len(sources) + chosen
        return keys.followed_by(offers).take(sources)

    def _surprise(self, layout: Layout, keys: Keys, hosts: Indices, rows: Indices) -> Floats:
        """For each offer, minus the log of the chance of its row's values, but for a constant."""
        (held, offered), costs = np.split(layout.places, [len(hosts)]), np.zeros(len(rows))
        measures = [j for j in range(len(self.n_levels)) if j not in keys.columns]
        for j in measures[:_MOST_COLUMNS]:
            column, own = np.full(len(layout), np.nan), self.values[rows, j]
            column[held] = self.values[hosts, j]
            known, has = np.flatnonzero(~np.isnan(column)), ~np.isnan(own)
            for tier in find_constants(layout, column[:, None], [0]).values():
                costs[has & (spread(layout, column, tier)[offered] != own)] = np.inf
            steps = np.abs(np.diff(column[known] / 2))[~starts(layout.unit[known])[1:]]
            if steps.any():
                expected = simple_fill(layout, column, bool(self.n_levels[j]), offered[has])
                if self.n_levels[j]:
                    costs[has] -= (expected != own[has]) * np.log(np.mean(steps > 0))
                else:  # Student's t on four degrees of freedom, so that no one column decides
                    away = (own[has] / 2 - expected / 2) / steps.mean()
                    costs[has] += 5 * np.log(np.hypot(1, away / 2))
        return costs


def coded_key(values: Floats, keys: Keys, j: int, is_category: bool) -> Floats:
    """A key column's coded values, with those of the rows that have been placed."""
    k = keys.columns.index(j)
    key = keys.groups[:, k] if keys.time is None or k < keys.groups.shape[1] else keys.time
    if not is_category:
        return key
    distinct, places = np.unique(key, return_inverse=True)
    codes, known = np.full(len(distinct), np.nan), ~np.isnan(values[:, j])
    codes[places[known]] = values[known, j]
    return codes[places]


def _with_gaps_filled(times: Floats, and_ends: bool) -> Floats:
    """Times that are mostly even, with those that they skip, and if asked one more at each end."""
    gaps = np.diff(times)
    if not len(gaps) or np.mean(np.abs(gaps / (step := np.median(gaps)) - 1) < _EVEN) < 0.5:
        return times
    places = np.append(0, np.cumsum(np.maximum(np.rint(gaps / step), 1)))
    if places[-1] > 2 * len(times):
        return times
    even = np.interp(np.arange(places[-1] + 1), places, times)
    return np.hstack([times[0] - step, even, times[-1] + step]) if and_ends else even


def _by_order(keys: Keys, lost: Indices) -> Floats:
    """Where each unit's rows come in order of time, the times that lie so between their rows."""
    assert keys.time is not None
    layout = Layout.of(replace(keys, time=np.arange(len(keys.time), dtype=np.float64)))
    time = keys.time[layout.order]
    known = np.flatnonzero(~np.isnan(time))
    steps = np.diff(time[known])[~starts(layout.unit[known])[1:]]
    if np.count_nonzero(steps) < _IN_ORDER or steps.min() < 0 < steps.max():
        return np.full(len(lost), np.nan)
    before, after, share = around(layout, time, False, layout.places[lost])
    return before + share * (after - before)
