import numpy as np
import pytest
from scipy.spatial import KDTree

from svmimpute._draw.donors import NEIGHBOURS, Bootstrap, fair_shares, nearest, share_in_reach


@pytest.mark.parametrize(("n_donors", "least_found"), [(900, 0.97), (20_000, 0.85)])
def test_neighbours_are_those_of_an_exact_search(n_donors, least_found):
    rng = np.random.default_rng(0)
    places = 10 * rng.normal(size=(n_donors + 500, 3))
    found, squares = nearest(places, n_donors, rng)
    exact = KDTree(places[:n_donors]).query(places[n_donors:], NEIGHBOURS)[1]
    assert (found[:, :, None] == exact[:, None, :]).any(axis=2).mean() > least_found
    distances = np.linalg.norm(places[found] - places[n_donors:, None], axis=2)
    assert np.sqrt(squares) == pytest.approx(distances, abs=0.1)


@pytest.mark.parametrize("n_donors", [300, 5000])
def test_tied_donors_are_all_called_on(n_donors):
    found, _ = nearest(np.zeros((2 * n_donors, 2)), n_donors, np.random.default_rng(0))
    assert len(np.unique(found)) > 0.9 * n_donors


def test_a_hole_among_equal_rows_has_all_its_donors_in_reach_and_a_far_one_has_one():
    places = np.r_[np.zeros(1000), np.ones(10), np.zeros(100), 1, 5][:, None]
    _, squares = nearest(places, 1010, np.random.default_rng(0))
    assert share_in_reach(squares) == pytest.approx([1] * 101 + [1 / NEIGHBOURS])


def test_fair_shares_spread_the_lending_over_more_donors():
    """In many dimensions the central donors are near to everything."""
    rng = np.random.default_rng(0)
    donors, _ = nearest(rng.normal(size=(1500, 20)), 500, rng)

    def effective_donors(merits):
        lent = np.bincount(donors.ravel(), (merits / merits.sum(axis=1, keepdims=True)).ravel())
        return lent.sum() ** 2 / (lent @ lent)

    assert effective_donors(fair_shares(donors)) > 1.3 * effective_donors(np.ones(donors.shape))


@pytest.fixture
def neighbourhoods():
    """Many sets of candidates that share no donor, and one bootstrap of them all."""
    candidates = np.arange(30_000 * NEIGHBOURS).reshape(-1, NEIGHBOURS)
    return candidates, Bootstrap.draw(candidates.size, np.random.default_rng(0))


def test_a_donors_weight_varies_as_its_count_in_a_resample_does(neighbourhoods):
    candidates, bootstrap = neighbourhoods
    counts = bootstrap.counts[candidates]
    assert (counts / counts.mean(axis=1, keepdims=True)).var() == pytest.approx(1, abs=0.02)
    assert (bootstrap.weights.mean(), bootstrap.weights.var()) == pytest.approx((1, 1), rel=0.03)


def test_donors_are_picked_about_in_proportion_to_merit(neighbourhoods):
    candidates, bootstrap = neighbourhoods
    merits = np.array([0, 1, 1, 1, 2, 2, 3.0])
    picked = bootstrap.pick(candidates, merits, np.random.default_rng(1))
    assert np.bincount(picked) / len(picked) == pytest.approx(merits / 10, rel=0.1)


def test_little_support_hands_more_holes_to_the_donor_with_the_highest_count(neighbourhoods):
    candidates, bootstrap = neighbourhoods
    highest, rng = bootstrap.counts[candidates].argmax(axis=1), np.random.default_rng(1)
    support = np.where(np.arange(len(candidates)) % 2, 0.2, 1.0)
    won = bootstrap.pick(candidates, np.ones(NEIGHBOURS), rng, support) == highest
    assert won[::2].mean() < 0.5 < 0.7 < won[1::2].mean()
