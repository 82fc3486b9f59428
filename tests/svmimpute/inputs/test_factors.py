import numpy as np

from svmimpute._inputs.factors import Factors
from svmimpute._inputs.gaussian import Gaussian


def test_conditioning_is_that_of_the_full_covariance():
    rng = np.random.default_rng(0)
    factors = Factors(rng.normal(size=(1, 30)), rng.normal(size=(30, 3)), rng.uniform(0.1, 1, 30))
    covariance = factors.loadings @ factors.loadings.T + np.diag(factors.noise)
    design = rng.normal(size=(20, 30))
    design[rng.random(design.shape) < np.linspace(0, 1, 20)[:, None]] = np.nan
    expected = Gaussian(np.ones(1), factors.means, covariance[None]).condition(design)
    np.testing.assert_allclose(factors.condition(design), expected, atol=1e-9)
