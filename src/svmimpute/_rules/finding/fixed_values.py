"""One column that fixes another, and single levels or zeros that fix a value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from ..._types import Floats, Indices, Mask
from ..syntax import spell_value
from .overlap import Overlap
from .sample import Finding, Sample

_FEW_VALUES = 24
"""Each value of a number with no more than these is treated as a level."""
_ROWS_TO_A_KEY = 4
"""A number with more values may still fix a whole column, if they repeat so often."""
_HASH_BITS = 12
"""Few enough for exact sums in 32 bits. A clash is caught when the rule is checked."""
_FIRST_ROWS = 256  # enough for a common level to be seen with two values of nearly any column
_MOST_RULES = 300  # as many as are kept in the end


def find_fixed_values(sample: Sample, overlap: Overlap) -> Iterator[Finding]:
    varied = sample.n_values > 1
    whole_key = ~sample.numeric | (sample.n_values <= _FEW_VALUES)
    whole_key |= sample.n_values * _ROWS_TO_A_KEY <= sample.counts
    zeros = np.count_nonzero(sample.cells == 0, axis=1) * (sample.origins == 0)
    repeats = sample.n_values < sample.counts
    keys = np.flatnonzero(varied & repeats & (whole_key | (zeros > 1)))
    targets = np.flatnonzero(varied & repeats)
    n_levels = np.where(whole_key, sample.n_values, 1)
    threshold = sample.threshold(2 * (n_levels[keys].sum() + len(keys)) * len(targets))
    if sample.counts.max() * np.log(sample.counts.max() + 1) <= threshold:
        return
    for some_keys, some_targets in sample.pairs(keys, targets):
        levels = [_levels(sample, j) if whole_key[j] else np.zeros(1) for j in some_keys]
        counts, evidence, constant = _tabulate(sample, some_keys, levels, some_targets)
        starts = np.cumsum([0, *map(len, levels)])
        in_all = np.add.reduceat(evidence, starts[:-1])
        fixes = np.logical_and.reduceat(constant, starts[:-1]) & whole_key[some_keys, None]
        strength = np.where(fixes, in_all, np.maximum.reduceat(evidence, starts[:-1]))
        strength[some_keys[:, None] == some_targets] = 0
        strongest = np.argsort(-strength, axis=None, kind="stable")[:_MOST_RULES]
        for k, t in zip(*np.unravel_index(strongest, strength.shape), strict=True):
            if strength[k, t] <= threshold:
                break
            key, target, own = some_keys[k], some_targets[t], slice(starts[k], starts[k + 1])
            if fixes[k, t]:
                text = f"{sample.name(key)} fixes {sample.name(target)}"
                yield Finding(text, int(counts[own, t].sum()), float(in_all[k, t]))
                continue
            strong = evidence[own, t] > threshold
            if sample.numeric[key] and len(strong) > _FEW_VALUES:
                strong &= levels[k] == 0
            facts = levels[k][strong], evidence[own, t][strong]
            yield from _by_value(sample, overlap, key, target, *facts)


def _levels(sample: Sample, column: int) -> Floats:
    values = sample.ordered[column, : sample.counts[column]]
    return values[np.concatenate([[True], values[1:] > values[:-1]])]


def _tabulate(
    sample: Sample, keys: Indices, levels: list[Floats], targets: Indices
) -> tuple[np.ndarray, Floats, np.ndarray]:
    """For each level of each key, by targets: the rows with both, the evidence that the target is
    fixed there, and whether it is constant there.
    """
    n, total = sample.cells.shape[1], sum(map(len, levels))
    places, start = np.empty((n, len(keys)), np.int32), 0
    for k, (key, values) in enumerate(zip(keys, levels, strict=True)):
        numbers = np.arange(start, (start := start + len(values)) + 1)
        numbers[-1] = total
        places[:, k] = numbers[_places(sample.cells[key], values)]
    seen, bits = sample.seen[targets], (sample.cells[targets] + 0.0).view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    hashes = (bits >> np.uint64(64 - _HASH_BITS)).astype(np.uint32) * seen
    powers = np.ascontiguousarray(np.vstack([seen, hashes, hashes**2]).T, np.uint32)
    others = np.repeat(keys, list(map(len, levels)))[:, None] != targets
    hopeful = np.append(np.ones(total, bool), False)
    if n > 2 * _FIRST_ROWS:  # in which most levels already show that they fix nothing
        constant = _moments(places[:_FIRST_ROWS], hopeful, powers[:_FIRST_ROWS])[2]
        hopeful[:-1] = (constant & others).any(axis=1)
    counts, sums, constant = _moments(places, hopeful, powers)
    evidence = np.zeros(counts.shape)
    level, t = np.nonzero(constant & (counts > 1) & others)
    tallies = np.zeros((len(targets), 1 << _HASH_BITS), np.int16)
    for own in np.unique(t):
        tallies[own] = np.bincount(hashes[own], seen[own], 1 << _HASH_BITS)
    alike = tallies[t, sums[level, t] // counts[level, t] % (1 << _HASH_BITS)]
    # The first row may hold any value. Each of the others has the chance of that value's share.
    evidence[level, t] = (counts[level, t] - 1) * np.log(sample.counts[targets[t]] / alike)
    return counts, evidence, constant


def _places(cells: Floats, levels: Floats) -> Indices:
    """Each cell's place among the levels, or the place after the last if it has none of them."""
    if len(levels) == 1:
        return (cells != levels[0]).astype(np.intp)
    if levels[-1] - levels[0] == len(levels) - 1 and not (levels % 1).any():
        return np.fmin(cells - levels[0], len(levels)).astype(np.intp)
    return np.searchsorted(levels, cells)


def _moments(places: np.ndarray, wanted: Mask, powers: np.ndarray) -> tuple[Any, Any, Mask]:
    """Levels by targets: the count and the sum of the hashes, and whether those are all alike."""
    kept = np.flatnonzero(wanted.take(places))
    pointers = np.searchsorted(kept, np.arange(0, places.size + 1, places.shape[1]))
    entries = np.ones(len(kept), np.uint32), places.take(kept), pointers.astype(np.int32)
    members = csc_array(entries, shape=(len(wanted) - 1, len(places)))
    counts, sums, squares = (members @ powers).reshape(len(wanted) - 1, 3, -1).swapaxes(0, 1)
    return counts, sums, (counts * squares == sums**2) & wanted[:-1, None]  # both wrap round alike


def _by_value(
    sample: Sample, overlap: Overlap, key: int, target: int, levels: Floats, evidence: Floats
) -> Iterator[Finding]:
    """One rule for each value that some of these levels fix."""
    if sample.codings[key].unit or sample.codings[target].unit:
        return
    rows = sample.cells[key] == levels[:, None]
    values = sample.cells[target, (rows & sample.seen[target]).argmax(axis=1)]
    for value in np.unique(values):
        chosen = values == value
        condition = rows[chosen].any(axis=0)
        if overlap.hides_exceptions(key, condition, target, value):
            continue
        words = [_spell(sample, key, level) for level in levels[chosen]]
        test = f"== {words[0]}" if len(words) == 1 else f"in [{', '.join(words)}]"
        outcome = f"{sample.name(target)} == {_spell(sample, target, value)}"
        support = np.count_nonzero(condition & sample.seen[target])
        yield Finding(
            f"if {sample.name(key)} {test}: {outcome}", int(support), float(evidence[chosen].sum())
        )


def _spell(sample: Sample, column: int, coded: float) -> str:
    coding = sample.codings[column]
    if coding.levels:
        return spell_value(coding.levels[int(coded)])
    return spell_value(coding.origin + int(coded) if coding.origin else float(coded))
