"""Conditioning agrees with the textbook's formulas, on every instruction set."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from svmcore._gaussians import Conditioner

pytestmark = pytest.mark.usefixtures("instruction_set")


def problem(count, width, n_points=30):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(count, width, 2 * width)) / np.sqrt(2 * width)
    model = (
        rng.dirichlet(np.ones(count)),
        rng.normal(0, 0.3, (count, width)),
        roots @ roots.swapaxes(1, 2),
    )
    points = rng.normal(scale=0.7, size=(n_points, width)) * (rng.random((n_points, width)) < 0.8)
    unknown = rng.random(points.shape) < np.linspace(0, 1, n_points)[:, None]
    unknown[1::5] = unknown[2::5]  # so that some points share an inverse
    return model, np.where(unknown, np.nan, points)


def by_the_textbook(model, point):
    """For each Gaussian: its posterior share, the completed point, and that point's covariance."""
    m, o = np.isnan(point), ~np.isnan(point)
    parts = []
    for share, mean, cov in zip(*model, strict=True):
        slopes = np.linalg.solve(cov[np.ix_(o, o)], cov[np.ix_(o, m)]).T
        density = multivariate_normal(mean[o], cov[np.ix_(o, o)]).pdf(point[o]) if o.any() else 1
        completed, left = point.copy(), np.zeros_like(cov)
        completed[m] = mean[m] + slopes @ (point[o] - mean[o])
        left[np.ix_(m, m)] = cov[np.ix_(m, m)] - slopes @ cov[np.ix_(o, m)]
        parts.append((share * density, completed, left))
    shares, completed, left = map(np.array, zip(*parts, strict=True))
    return shares / shares.sum(), completed, left


def moments_of(model, points):
    moments = np.array([points, np.zeros_like(points)])
    Conditioner(*model).blend(points, np.arange(points.shape[1]), moments, 1.0)
    return moments


every_shape = pytest.mark.parametrize(
    ("count", "width"), [(1, 1), (1, 8), (1, 70), (2, 1), (3, 9), (8, 4), (11, 20)]
)


@every_shape
def test_means_and_variances(count, width):
    model, points = problem(count, width)
    for point, means, variances in zip(points, *moments_of(model, points), strict=True):
        shares, completed, left = by_the_textbook(model, point)
        np.testing.assert_allclose(means, shares @ completed, atol=1e-9)
        spread = np.einsum("kii->ki", left) + (completed - means) ** 2
        np.testing.assert_allclose(variances, shares @ spread, atol=1e-9)


@every_shape
def test_the_sums_that_em_needs(count, width):
    model, points = problem(count, width)
    weights = np.linspace(0, 2, len(points))
    parts = [by_the_textbook(model, point) for point in points]
    shares, x, left = map(np.array, zip(*parts, strict=True))
    shares *= weights[:, None]
    squares = np.einsum("rk,rkij->kij", shares, x[..., None] * x[..., None, :] + left)
    expected = shares.sum(axis=0), np.einsum("rk,rki->ki", shares, x), squares
    found = Conditioner(*model).expected_sums(points, weights)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-8)


@pytest.mark.parametrize("count", [1, 5])
def test_a_point_gets_the_same_bits_alone_and_in_company(count):
    model, points = problem(count, 12)
    alone = [moments_of(model, point[None]) for point in points]
    np.testing.assert_array_equal(np.concatenate(alone, axis=1), moments_of(model, points))
    assert moments_of(model, points[:0]).shape == (2, 0, 12)


def test_a_share_blends_some_columns_of_float32_points():
    model, points = problem(3, 4)
    wide = np.column_stack([np.full(len(points), np.nan), points]).astype(np.float32)
    moments = np.ones((2, *wide.shape), np.float32)
    Conditioner(*model).blend(wide, np.arange(1, 5), moments, 0.25)
    expected = np.where(np.isnan(points), 0.75 + 0.25 * moments_of(model, points), 1)
    np.testing.assert_allclose(moments[:, :, 1:], expected, atol=1e-5)
    assert (moments[:, :, 0] == 1).all()


def test_a_point_far_from_every_gaussian_goes_to_the_nearest():
    model = np.array([0.5, 0.5]), np.array([[-1.0, -5.0], [1.0, 5.0]]), np.array([np.eye(2)] * 2)
    np.testing.assert_allclose(moments_of(model, np.array([[1e4, np.nan]]))[:, 0, 1], [5, 1])
