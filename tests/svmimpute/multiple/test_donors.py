import numpy as np
import pytest
from scipy.spatial import KDTree

from svmimpute._multiple.donors import nearest, pick


@pytest.mark.parametrize(("n_donors", "least_found"), [(900, 0.97), (20_000, 0.85)])
def test_neighbours_are_those_of_an_exact_search(n_donors, least_found):
    rng = np.random.default_rng(0)
    places = 10 * rng.normal(size=(n_donors + 500, 3))
    found = nearest(places, n_donors, 5, rng)
    exact = KDTree(places[:n_donors]).query(places[n_donors:], 5)[1]
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > least_found


@pytest.mark.parametrize("n_donors", [300, 5000])
def test_tied_donors_are_all_called_on(n_donors):
    found = nearest(np.zeros((2 * n_donors, 2)), n_donors, 5, np.random.default_rng(0))
    assert len(np.unique(found)) > 0.9 * n_donors


def test_donors_are_picked_by_their_odds():
    candidates, odds = np.tile([2, 0, 1], (10_000, 1)), np.tile([1.0, 3.0, 0.0], (10_000, 1))
    picked = pick(candidates, odds, np.random.default_rng(0))
    assert np.bincount(picked) / 10_000 == pytest.approx([0.75, 0, 0.25], abs=0.015)
