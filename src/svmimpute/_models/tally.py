"""A category's lookup: an input whose value all but fixes the level, as a code fixes a name.

Machines can look up only a few levels each, and this holds for any number. The rows of a key are
taken to draw their levels from an urn, which starts with `prior` rows' worth of the model's odds.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from .._coded.groups import Groups, place_among
from .._types import Floats, Indices
from .scores import Scores

_LEAST_AGREEMENT = 0.7  # below this the other inputs matter, and an additive effect keeps them
_SURE_LOG_RATIO = 8.0  # enough for a dozen rows of a rare level, and for a thousand keys tried
_LEAST_PRIOR = 1e-3  # so that the model still ranks the other levels
_MOST_ROWS = 20_000  # to choose the key from; more would only cost time


@dataclass(frozen=True)
class Key:
    column: int
    prior: float


def find_key(groups: Mapping[int, Groups], rows: Indices, levels: np.ndarray) -> Key | None:
    """The input within whose groups two rows most often agree, if they nearly always do."""
    rows, codes = rows[:_MOST_ROWS], levels[:_MOST_ROWS].astype(np.int64)
    best, found = _LEAST_AGREEMENT, None
    for column, group in groups.items():
        ids, level, counts = _counts(group, rows, codes)
        sizes = np.bincount(ids, counts)[ids]
        level, counts, sizes = level[sizes > 1], counts[sizes > 1], sizes[sizes > 1]
        n_rows, by_level = counts.sum(), np.bincount(level, counts)
        by_chance = n_rows - by_level @ (by_level - 1) / max(n_rows - 1, 1)
        differing = counts @ ((sizes - counts) / (sizes - 1))
        # Each pair that differs is counted from both its rows.
        evidence = (rel_entr(differing, by_chance) + by_chance - differing) / 2
        if by_chance and evidence > _SURE_LOG_RATIO and 1 - differing / by_chance > best:
            best = 1 - differing / by_chance
            found = Key(column, max(1 / best - 1, _LEAST_PRIOR))
    return found


@dataclass(frozen=True, eq=False)
class Tally:
    column: int
    keys: Floats
    levels: Floats
    """Each key's commonest level, and one more entry for a hole or a new key."""
    shares: Floats
    """That level's share of the urn."""

    @classmethod
    def fit(cls, key: Key, group: Groups, rows: Indices, levels: Floats) -> "Tally":
        ids, level, counts = _counts(group, rows, levels.astype(np.int64))
        order = np.lexsort((-counts, ids))
        first = order[np.diff(ids[order], prepend=-1) > 0]
        commonest, shares = np.zeros((2, len(group.keys) + 1))
        commonest[ids[first]] = level[first]
        shares[ids[first]] = counts[first] / (np.bincount(ids, counts)[ids[first]] + key.prior)
        return cls(key.column, group.keys, commonest, shares)

    def revise(self, scores: Scores, values: Floats, rows: Indices) -> Scores:
        places = place_among(self.keys, values[rows, self.column])
        seen = np.flatnonzero(self.shares[places])
        level, share = self.levels[places[seen], None], self.shares[places[seen], None]
        own = scores[seen]
        same, merits = own.candidates == level, np.clip(own.merits, 0, 1) * (1 - share)
        lead = share + (merits * same).max(axis=1, keepdims=True)
        revised = Scores.ranked(
            np.hstack([level, own.candidates]), np.hstack([lead, np.where(same, -1, merits)])
        )
        return Scores.gathered(len(rows), [(np.arange(len(rows)), scores), (seen, revised)])


def _counts(group: Groups, rows: Indices, codes: Indices) -> tuple[Indices, Indices, Indices]:
    """Each pair of a key and a level that occurs, and how often."""
    ids, n_levels = group.ids[rows], codes.max(initial=0) + 1
    pairs, counts = np.unique((ids * n_levels + codes)[ids < len(group.keys)], return_counts=True)
    return pairs // n_levels, pairs % n_levels, counts
