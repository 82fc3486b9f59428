import numpy as np
import pytest

from svmimpute._coded import CodedTable
from svmimpute._inputs.background import Background
from svmimpute._inputs.encoding import Encoder
from svmimpute._inputs.gaussian import Gaussian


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
    assert (
        Background.fit(np.ones(3, int), encoder.encode(table), np.ones(1500), 8).mixture is not None
    ) == curved
