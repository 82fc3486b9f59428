import numpy as np
import pytest
from scipy.stats import multivariate_normal

from svmimpute._coded import CodedTable
from svmimpute._inputs.background import Background
from svmimpute._inputs.encoding import Encoder
from svmimpute._inputs.gaussian import Gaussian


def by_the_textbook(model, row):
    """One row's conditional means and variances, from the covariances, component by component."""
    m, o = np.isnan(row), ~np.isnan(row)
    shares, means, variances = [], [], []
    for share, mean, cov in zip(model.shares, model.means, model.covariances, strict=True):
        slopes = np.linalg.solve(cov[np.ix_(o, o)], cov[np.ix_(o, m)]).T
        density = multivariate_normal(mean[o], cov[np.ix_(o, o)]).pdf(row[o]) if o.any() else 1
        shares.append(share * density)
        means.append(mean[m] + slopes @ (row[o] - mean[o]))
        variances.append(np.diag(cov[np.ix_(m, m)] - slopes @ cov[np.ix_(o, m)]))
    mean = np.average(means, axis=0, weights=shares)
    return mean, np.average(variances + (means - mean) ** 2, axis=0, weights=shares)


@pytest.mark.parametrize("components", [1, 3])
@pytest.mark.parametrize("width", [3, 20])
def test_conditioning_matches_the_textbook_formulas(components, width):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(components, width, 2 * width)) / np.sqrt(2 * width)
    model = Gaussian(
        rng.dirichlet(np.ones(components)),
        rng.normal(scale=0.3, size=(components, width)),
        roots @ roots.transpose(0, 2, 1),
    )
    design = rng.normal(scale=0.7, size=(40, width))
    design[rng.random(design.shape) < np.linspace(0, 1, 40)[:, None]] = np.nan
    for row, means, variances in zip(design, *model.condition(design), strict=True):
        holes = np.isnan(row)
        np.testing.assert_array_equal(means[~holes], row[~holes])
        assert not variances[~holes].any()
        if holes.any():
            np.testing.assert_allclose(
                [means[holes], variances[holes]], by_the_textbook(model, row)
            )


def test_em_recovers_a_mean_that_the_observed_cells_miss():
    rng = np.random.default_rng(0)
    covariance = np.array([[1.0, 0.8], [0.8, 1.0]])
    design = rng.multivariate_normal([0, 0], covariance, 4000)
    design[(design[:, 0] > 0) & (rng.random(4000) < 0.6), 1] = np.nan
    model = Gaussian.fit(design)
    assert np.nanmean(design[:, 1]) < -0.2
    np.testing.assert_allclose(model.means[0], 0, atol=0.05)
    np.testing.assert_allclose(model.covariances[0], covariance, atol=0.08)


def test_a_whole_number_weight_is_like_repeating_the_row():
    rng = np.random.default_rng(0)
    design, counts = rng.normal(size=(300, 3)).cumsum(axis=1), rng.integers(0, 4, 300)
    design[rng.random(design.shape) < 0.2] = np.nan
    weighted = Gaussian.fit(design, counts.astype(float))
    repeated = Gaussian.fit(np.repeat(design, counts, axis=0))
    np.testing.assert_allclose(weighted.means, repeated.means, atol=0.003)
    np.testing.assert_allclose(weighted.covariances, repeated.covariances, atol=0.01)


@pytest.mark.parametrize("curved", [False, True])
def test_the_mixture_is_kept_only_where_one_gaussian_falls_short(curved):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 1))
    values = np.hstack([x, np.abs(x) if curved else -x, x]) + rng.normal(0, 0.2, (1500, 3))
    table = CodedTable(values, (0, 0, 0))
    encoder = Encoder.fit(table)
    assert (Background.fit(encoder, encoder.encode(table), None, 8).mixture is not None) == curved
