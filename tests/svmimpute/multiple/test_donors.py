import numpy as np
import pytest
from scipy.spatial import KDTree

from svmimpute._multiple.donors import NEIGHBOURS, Bootstrap, nearest


@pytest.mark.parametrize(("n_donors", "least_found"), [(900, 0.97), (20_000, 0.85)])
def test_neighbours_are_those_of_an_exact_search(n_donors, least_found):
    rng = np.random.default_rng(0)
    places = 10 * rng.normal(size=(n_donors + 500, 3))
    found = nearest(places, n_donors, rng)
    exact = KDTree(places[:n_donors]).query(places[n_donors:], NEIGHBOURS)[1]
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > least_found


@pytest.mark.parametrize("n_donors", [300, 5000])
def test_tied_donors_are_all_called_on(n_donors):
    found = nearest(np.zeros((2 * n_donors, 2)), n_donors, np.random.default_rng(0))
    assert len(np.unique(found)) > 0.9 * n_donors


@pytest.mark.parametrize("variance", [1.0, 2.0])
def test_a_donors_share_varies_as_asked_and_follows_its_merit(variance):
    rng = np.random.default_rng(0)
    candidates = np.arange(30_000 * NEIGHBOURS).reshape(-1, NEIGHBOURS)
    bootstrap = Bootstrap.draw(candidates.size, variance, rng)
    luck = bootstrap.luck[candidates]
    assert (luck / luck.mean(axis=1, keepdims=True)).var() == pytest.approx(variance, rel=0.03)
    assert bootstrap.weights.var() == pytest.approx(1, rel=0.05)
    merits = np.array([0, 1, 1, 1, 2, 2, 3.0])
    picked = bootstrap.pick(candidates, np.tile(merits, (30_000, 1)), rng) % NEIGHBOURS
    assert np.bincount(picked) / 30_000 == pytest.approx(merits / 10, rel=0.1)
