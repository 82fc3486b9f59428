import functools

import numpy as np
import pandas as pd
import pytest

import svmimpute


@pytest.fixture(scope="session")
def fill():
    return functools.partial(svmimpute.impute, effort="fast", n_jobs=1)


@pytest.fixture(scope="session")
def imputer():
    return functools.partial(svmimpute.SVMImputer, effort="fast", n_jobs=1)


@pytest.fixture
def truth():
    """A table in which `y` and `side` follow from `x`, and `noise` from nothing."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 200)
    y = 2 * x + x**2 + rng.normal(0, 0.1, 200)
    side = np.where(x > 0, "right", "left")
    return pd.DataFrame({"x": x, "y": y, "side": side, "noise": rng.normal(size=200)})


@pytest.fixture
def table(truth):
    """The same table with holes in `y` and `side`."""
    table = truth.copy()
    table.loc[::8, "y"] = np.nan
    table.loc[3::8, "side"] = np.nan
    return table


@pytest.fixture
def assert_well_filled(truth):
    """The holes of `y` are filled several times better than its mean, which is off by 2.6."""

    def check(y):
        assert np.sqrt(np.mean((np.asarray(y, float) - truth["y"].to_numpy())[::8] ** 2)) < 0.5

    return check
