"""Simulated studies whose true coefficient is known, for the coverage of pooled intervals."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

from .analyses import Scenario, regression


def _study(
    x_of=lambda x, z, rng: x,
    y_of=lambda x, z, noise: 0.6 * x + 0.4 * z + noise,
    hidden=("x",),
    cause="y",
    rows=500,
    idle_columns=0,
    labels=(),
):
    """A simulator: columns in `hidden` lose cells more often where `cause` is large."""

    def simulate(rng):
        z, w, x_noise, y_noise = rng.standard_normal((4, rows))
        x = x_of(0.5 * z + np.sqrt(0.75) * x_noise, z, rng)
        table = pd.DataFrame({"x": x, "y": y_of(x, z, y_noise), "z": z, "w": w}, dtype=float)
        for i in range(idle_columns):
            table[f"w{i}"] = rng.standard_normal(rows)
        chance = expit((table[cause] - table[cause].mean()) / table[cause].std() - 0.8)
        for name in hidden:
            table.loc[rng.random(rows) < chance, name] = np.nan
        return table.astype(dict.fromkeys(labels, "category"))

    return simulate


def _terms(table):
    return [table.x, table.z]


_linear = regression(_terms)


PROTOCOL = (
    Scenario("linear", _study(), _linear, 0.6),
    Scenario(
        "skewed", _study(x_of=lambda x, z, rng: rng.gamma(3, 0.5, len(z)) + 0.3 * z), _linear, 0.6
    ),
    Scenario(
        "interaction",
        _study(y_of=lambda x, z, noise: 0.6 * x + 0.4 * z + 0.5 * x * z + noise),
        regression(lambda t: [t.x * t.z, t.x, t.z]),
        0.5,
    ),
    Scenario(
        "square",
        _study(y_of=lambda x, z, noise: 0.6 * x + 0.4 * z + 0.5 * x**2 + noise),
        regression(lambda t: [t.x**2, t.x, t.z]),
        0.5,
    ),
    Scenario("binary", _study(x_of=lambda x, z, rng: x > 0.5), _linear, 0.6),
    Scenario("three incomplete", _study(hidden=("x", "z", "w")), _linear, 0.6),
)

FURTHER = (
    Scenario(
        "outcome hidden, curved",
        _study(y_of=lambda x, z, noise: np.sin(2 * x) + 0.4 * z + noise, hidden=("y",), cause="x"),
        regression(lambda t: [np.sin(2 * t.x), t.z]),
        1.0,
    ),
    Scenario(
        "logistic",
        _study(y_of=lambda x, z, noise: 0.8 * x + 0.4 * z > logit(ndtr(noise))),
        regression(_terms, logistic=True),
        0.8,
    ),
    Scenario(
        "three levels",
        _study(
            x_of=lambda x, z, rng: np.digitize(x, [-0.5, 0.5]),
            y_of=lambda x, z, noise: 0.7 * (x == 1) - 0.3 * (x == 2) + 0.4 * z + noise,
            labels=("x",),
        ),
        regression(lambda t: [t.x == 1, t.x == 2, t.z]),
        0.7,
    ),
    Scenario("strong", _study(y_of=lambda x, z, noise: x + z + 0.4 * noise), _linear, 1.0),
    Scenario("no effect", _study(y_of=lambda x, z, noise: 0.4 * z + noise), _linear, 0.0),
    Scenario("100 rows", _study(rows=100), _linear, 0.6),
    Scenario("15 idle columns", _study(idle_columns=15), _linear, 0.6),
    Scenario(
        "interaction, 2,000 rows",
        _study(y_of=lambda x, z, noise: 0.6 * x + 0.4 * z + 0.5 * x * z + noise, rows=2000),
        regression(lambda t: [t.x * t.z, t.x, t.z]),
        0.5,
    ),
    Scenario(
        "interaction, both hidden",
        _study(y_of=lambda x, z, noise: 0.6 * x + 0.4 * z + 0.3 * x * z + noise, hidden=("x", "z")),
        regression(lambda t: [t.x * t.z, t.x, t.z]),
        0.3,
    ),
)
