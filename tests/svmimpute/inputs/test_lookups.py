import numpy as np

from svmimpute._coded.groups import find_groups
from svmimpute._inputs.design import Cases
from svmimpute._inputs.lookups import Repeats, choose_lookups, fit_lookup
from svmimpute._inputs.screening import screen

ROWS, ONES = np.arange(600), np.ones(600)


def grouped(seed=0):
    rng = np.random.default_rng(seed)
    ids = rng.integers(40, size=600)
    values = np.column_stack([ids * 1.5, rng.integers(40, size=600), rng.normal(size=600), ids % 3])
    return values, rng.normal(size=40)[ids] + rng.normal(size=600)


def repeats_in(values):
    return Repeats(find_groups(values, range(4)), frozenset(), (ROWS % 10).astype(np.int8))


def test_only_a_repeated_value_that_tells_of_the_residual_gets_a_lookup():
    values, residual = grouped()
    assert list(repeats_in(values).groups) == [0, 1, 3]
    assert choose_lookups(repeats_in(values), ROWS, residual[:, None], ONES) == [(0, 0)]


def test_a_lookup_is_the_shrunken_group_mean_and_zero_for_a_hole_or_a_new_value():
    values, residual = grouped()
    lookup, _ = fit_lookup(0, repeats_in(values), ROWS, residual, ONES)
    asked = np.array([[0.0], [1.5], [np.nan], [0.7], [1e9]])
    found = lookup(Cases(np.empty(0), np.empty(0), asked, np.arange(5)))
    first, second = (residual[values[:, 0] == key] for key in (0.0, 1.5))
    # The textbook's estimates of the variances, for groups of unequal size.
    ids = (values[:, 0] / 1.5).astype(int)
    sizes, means = np.bincount(ids), np.bincount(ids, residual) / np.bincount(ids)
    within = np.sum((residual - means[ids]) ** 2) / (600 - 40)
    between = (sizes @ (means - residual.mean()) ** 2 - 39 * within) / (600 - sizes @ sizes / 600)
    prior = within / between
    expected = first.sum() / (len(first) + prior) / (second.sum() / (len(second) + prior))
    assert np.isclose(found[0] / found[1], expected)
    assert not found[2:].any()


def test_a_row_does_not_reach_its_own_lookup():
    values, _ = grouped()
    only_row_7 = (ROWS == 7).astype(float)
    _, feature = fit_lookup(0, repeats_in(values), ROWS, only_row_7, ONES)
    assert feature[7] == 0
    assert feature.any()


def test_screening_finds_a_weak_input_behind_many_copies_of_a_strong_one():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 500, 1))
    cells = np.hstack([strong + rng.normal(0, 0.1, (500, 60)), rng.normal(size=(500, 60)), weak])
    kept = screen(cells, np.arange(121), 3 * strong + weak, keep=12)
    assert len(kept) == 12
    assert 120 in kept
    assert kept.min() < 60
