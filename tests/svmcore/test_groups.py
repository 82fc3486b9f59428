"""Sums, variances and means by group agree with plain loops and the textbook."""

import numpy as np
import pytest

from svmcore._groups import Grouping


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    ids = rng.integers(11, size=90)
    return ids, rng.random(90) * (ids < 10), rng.normal(size=(90, 3)) + ids[:, None]


def test_sums_are_weighted(rows):
    ids, weights, terms = rows
    expected = [weights[ids == g] @ terms[ids == g] for g in range(12)]
    np.testing.assert_allclose(Grouping(ids, weights, 12).sums(terms), expected)


def test_equal_groups_have_the_variances_of_the_textbook():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(8, 5, 2)) + 3 * rng.normal(size=(8, 1, 2))
    grouping = Grouping(np.repeat(np.arange(8), 5), np.full(40, 2.0), 9)
    within, between = grouping.variances(table.reshape(40, 2))
    np.testing.assert_allclose(within, table.var(axis=1, ddof=1).mean(axis=0))
    np.testing.assert_allclose(between, table.mean(axis=1).var(axis=0, ddof=1) - within / 5)
    assert np.all(np.array(grouping.variances(np.ones((40, 1)))) > 0)


@pytest.mark.parametrize("n_bands", [0, 3, 24])
def test_held_means_leave_out_the_rows_own_fold(rows, n_bands):
    ids, weights, terms = rows
    folds = (np.arange(90) % 4).astype(np.int8)
    found = Grouping(ids, weights, 11).held_means(terms, folds, 4, 2.0, n_bands)

    def mean(chosen, prior):
        return weights[chosen] @ terms[chosen] / (weights[chosen].sum() + prior)

    if n_bands:
        bands = ids * n_bands // 10
        terms = terms - [mean(bands == band, 1) for band in bands]
    held = np.array([mean((ids == g) & (folds != f), 2) for g, f in zip(ids, folds, strict=True)])
    products = np.sum([held**2, terms**2, held * terms, (held * terms) ** 2], axis=1)
    np.testing.assert_allclose(found.of_groups.T, [mean(ids == g, 2) for g in range(11)])
    np.testing.assert_allclose(found.of_rows.T, held, atol=1e-12)
    np.testing.assert_allclose(found.products.T, products)


@pytest.mark.parametrize("wrong", [-1, 2])
def test_a_group_or_fold_out_of_range_is_refused(wrong):
    with pytest.raises(IndexError, match="groups"):
        Grouping(np.array([0, wrong]), np.ones(2), 2)
    with pytest.raises(IndexError, match="folds"):
        Grouping(np.arange(2), np.ones(2), 2).held_means(np.ones((2, 1)), np.int8([0, wrong]), 2, 1)
