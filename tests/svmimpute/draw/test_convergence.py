import numpy as np
import pytest
from scipy.stats import f_oneway

from svmimpute._draw.convergence import r_hat


def test_r_hat_follows_from_the_analysis_of_variance():
    trace = np.random.default_rng(0).normal(size=(4, 8)) + np.arange(4)[:, None]
    expected = np.sqrt((5 + f_oneway(*trace[:, 2:]).statistic) / 6)
    assert r_hat(trace) == pytest.approx(expected)
    assert r_hat(trace * 1e300) == pytest.approx(expected)


def test_r_hat_of_chains_that_cannot_be_compared_or_never_move():
    assert np.isnan([r_hat(np.ones((1, 5))), r_hat(np.ones((5, 2)))]).all()
    assert r_hat(np.zeros((3, 5))) == 1
    assert r_hat(np.array([[1.0] * 5, [2.0] * 5])) == np.inf
