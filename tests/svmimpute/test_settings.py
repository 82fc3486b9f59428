import math

import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from svmimpute._models.effort import EFFORTS as EFFORT_LEVELS
from svmimpute._options.settings import EFFORTS, Settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("strategy", "best"),
        ("strategy", None),
        ("effort", "slow"),
        ("kernel", "precomputed"),
        ("C", 0),
        ("C", math.inf),
        ("C", "1"),
        ("gamma", -1.0),
        ("gamma", math.nan),
        ("epsilon", -0.1),
        ("max_iter", 0),
        ("max_iter", 2.5),
        ("max_iter", True),
        ("random_state", -1),
        ("regressor", Ridge),
        ("regressor", LogisticRegression()),
        ("classifier", Ridge()),
        ("classifier", "forest"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be"):
        Settings(**{name: value})


def test_every_effort_on_offer_is_defined():
    assert tuple(EFFORT_LEVELS) == EFFORTS
