import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def panel(rng):
    """Thirty units at twenty times: two related, persistent numbers and a persistent category."""
    unit, time = np.divmod(np.arange(600), 20)
    x, noise, state = lfilter([1], [1, -0.95], rng.normal(size=(3, 30, 20))).reshape(3, -1)
    return pd.DataFrame(
        {
            "unit": [f"u{k:02}" for k in unit],
            "time": 2000 + time,
            "x": x + rng.normal(0, 3, 30)[unit],
            "y": x + 0.4 * noise + rng.normal(0, 5, 30)[unit],
            "state": np.select([state < -1.5, state < 1.5], ["low", "middle"], "high"),
        }
    )


@pytest.fixture
def holed(panel, rng):
    return panel.mask(rng.random(panel.shape) < [0, 0, 0.2, 0.2, 0.2])


@pytest.fixture
def schools(rng):
    """Pupils in classes in schools. The classes' labels start again in each school."""
    school, room = np.arange(960) // 24, np.arange(960) // 8
    x = rng.normal(size=960)
    effects = rng.normal(size=40)[school] + rng.normal(0, 0.7, 120)[room]
    return pd.DataFrame(
        {
            "school": school,
            "class": room % 3,
            "x": x,
            "score": effects + 0.5 * x + rng.normal(0, 0.7, 960),
            "faith": rng.choice(["none", "church", "other"], 40)[school],
            "teacher_age": rng.uniform(25, 65, 120).round(1)[room],
        }
    )
