"""Projections, moments and neighbours agree with NumPy and SciPy, on every instruction set."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from svmcore._products import moments, nearest, project

pytestmark = pytest.mark.usefixtures("instruction_set")
every_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])
SHAPES = [(1, 1, 1), (3, 0, 2), (5, 7, 16), (49, 16, 17), (203, 70, 33)]


@every_type
@pytest.mark.parametrize(("n", "d", "k"), [*SHAPES, (0, 2, 2), (2, 2, 0)])
def test_a_projection_is_a_matrix_product(n, d, k, dtype):
    rng = np.random.default_rng(0)
    points, matrix = rng.normal(size=(n, d)).astype(dtype), rng.normal(size=(k, d)).T
    centre, offsets = rng.normal(size=d), rng.normal(size=k)
    expected = (points - centre) @ matrix
    found = project(points, centre, matrix, offsets)
    np.testing.assert_allclose(found, expected + offsets, atol=1e-12)
    np.testing.assert_array_equal(project(points[-1:], centre, matrix, offsets), found[-1:])
    wider = project(points, centre, matrix, out=np.full((n, k + 1), 7, np.float32))
    np.testing.assert_allclose(wider, np.column_stack([expected, np.full(n, 7)]), rtol=1e-6)


@every_type
@pytest.mark.parametrize(("n", "d", "k"), SHAPES)
def test_moments_are_those_of_numpy(n, d, k, dtype):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(n, d)).astype(dtype), rng.normal(1e7, 1, size=(n, k))
    both = np.hstack([left, right])
    for weights in (None, rng.random(n)):
        means, covariances = moments(left, right, weights)
        np.testing.assert_allclose(means, np.average(both, 0, weights), rtol=1e-13, atol=1e-13)
        expected = np.cov(both.T, aweights=weights, bias=True)
        np.testing.assert_allclose(covariances, expected, atol=1e-12)


def test_a_far_row_without_weight_costs_the_moments_no_digits():
    points = np.array([[1e15], [1.0], [3.0]])
    assert moments(points, weights=np.array([0.0, 1, 1])) == ([2.0], [[1.0]])


@pytest.mark.parametrize(("n", "d", "k"), [(1, 1, 1), (7, 3, 7), (130, 5, 7), (1100, 20, 128)])
def test_the_nearest_candidates_come_in_order(n, d, k):
    rng = np.random.default_rng(0)
    candidates, points = rng.normal(size=(n, d)), rng.normal(size=(41, d))
    found, squares = nearest(candidates, points, k)
    every = cdist(points, candidates, "sqeuclidean")
    np.testing.assert_allclose(squares, np.sort(every)[:, :k], rtol=1e-4)
    np.testing.assert_allclose(squares, np.take_along_axis(every, found, 1), rtol=1e-4)


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_candidates_that_cannot_be_told_apart_are_each_given_once(value):
    found, _ = nearest(np.full((300, 2), value), np.zeros((3, 2)), 7)
    assert all(len(set(row)) == 7 and 0 <= min(row) <= max(row) < 300 for row in found)


def test_arrays_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="Expected"):
        project(np.zeros((2, 3)), np.zeros(3), np.zeros((2, 2)))
    with pytest.raises(ValueError, match="Expected"):
        moments(np.zeros((2, 3)), np.zeros((1, 1)))
    with pytest.raises(ValueError, match="Expected"):
        nearest(np.zeros((2, 3)), np.zeros((2, 3)), 3)
