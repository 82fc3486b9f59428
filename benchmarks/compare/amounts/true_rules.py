"""The rules that a complete table keeps, found by brute force and apart from svmimpute's search."""

from collections.abc import Callable, Iterator
from itertools import permutations

import numpy as np
from scipy.linalg import null_space

from ..guesses.protocol import Case

Test = Callable[[np.ndarray], np.ndarray]
"""Marks the rows of a table that break one rule."""

LEAST_EVIDENCE = 20
MOST_VALUES = 24


def true_rules(case: Case) -> dict[str, Test]:
    """Each rule under a name that gives its kind and its columns' positions."""
    numeric = [j for j, levels in enumerate(case.n_levels) if not levels]
    truth = case.truth
    return dict([*_identities(truth, numeric), *_orders(truth, numeric), *_fixed_values(case)])


def share_broken(case: Case, rules: dict[str, Test], filled: np.ndarray) -> float:
    """The share of the rows with a fill that break any rule."""
    broken = np.zeros(len(filled), bool)
    for test in rules.values():
        broken |= test(filled)
    return float(broken[case.hidden.any(axis=1)].mean())


def _identities(truth: np.ndarray, numeric: list[int]) -> Iterator[tuple[str, Test]]:
    numeric = [j for j in numeric if truth[:, j].std() > 0]
    if not numeric:
        return
    mean, spread = truth[:, numeric].mean(axis=0), truth[:, numeric].std(axis=0)
    triangle = np.linalg.qr((truth[:, numeric] - mean) / spread, mode="r")
    for k, normal in enumerate(null_space(triangle, rcond=1e-10).T):
        yield f"identity {k}", lambda x, w=normal / spread: abs((x[:, numeric] - mean) @ w) > 1e-8


def _orders(truth: np.ndarray, numeric: list[int]) -> Iterator[tuple[str, Test]]:
    for a, b in permutations(numeric, 2):
        if (truth[:, a] <= truth[:, b]).all():
            expected = np.searchsorted(np.sort(truth[:, b]), truth[:, a]).mean()
            if expected > LEAST_EVIDENCE:
                yield f"order {a} {b}", lambda x, a=a, b=b: x[:, a] > x[:, b]


def _fixed_values(case: Case) -> Iterator[tuple[str, Test]]:
    truth = case.truth
    for a, column in enumerate(truth.T):
        values = np.unique(column)
        for value in values if case.n_levels[a] or len(values) <= MOST_VALUES else ():
            rows = truth[column == value]
            for b in np.flatnonzero((rows == rows[0]).all(axis=0)):
                share = (truth[:, b] == rows[0, b]).mean()
                if b != a and -len(rows) * np.log(share) > LEAST_EVIDENCE:
                    yield (
                        f"value {a}={value:g} {b}",
                        lambda x, a=a, b=b, v=value, w=rows[0, b]: (x[:, a] == v) & (x[:, b] != w),
                    )
