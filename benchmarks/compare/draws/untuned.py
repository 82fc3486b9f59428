"""Studies that were written once the draws were settled, and so shaped none of their constants."""

import numpy as np
import pandas as pd
from scipy.special import expit

from .analyses import Estimate, Scenario, regression

_NEWTON_STEPS = 8


def _covariates(rng, rows):
    z, w, noise = rng.standard_normal((3, rows))
    return pd.DataFrame({"x": 0.5 * z + np.sqrt(0.75) * noise, "z": z, "w": w})


def _hide(table, name, cause, rng):
    """About a third of a column, more often where the cause is large."""
    chance = expit((table[cause] - table[cause].mean()) / table[cause].std() - 0.8)
    return table.assign(**{name: table[name].mask(rng.random(len(table)) < chance)})


def _counts(rng, rows=400):
    table = _covariates(rng, rows)
    table["y"] = rng.poisson(np.exp(0.5 + 0.4 * table.x + 0.3 * table.z)).astype(float)
    return _hide(table, "x", "y", rng)


def _poisson(table):
    X, y = np.column_stack([table.x, table.z, np.ones(len(table))]), table.y.to_numpy()
    coef = np.array([0, 0, np.log(y.mean())])
    for _ in range(_NEWTON_STEPS):
        rates = np.exp(X @ coef)
        inverse = np.linalg.inv(X.T * rates @ X)
        coef += inverse @ X.T @ (y - rates)
    return Estimate(coef[0], inverse[0, 0], len(y) - 3)


def _survival(rng, rows=400):
    table = _covariates(rng, rows)
    death = rng.weibull(1.5, rows) * np.exp(-(0.5 * table.x + 0.4 * table.z) / 1.5)
    censoring = rng.uniform(0, 3, rows)
    table = table.assign(time=np.minimum(death, censoring), event=(death < censoring) * 1.0)
    return _hide(table, "x", "z", rng)


def _with_hazard(table):
    """For mice, the Nelson-Aalen cumulative hazard in the place of time, as its manual advises."""
    at_risk = table.time.rank(ascending=False)
    return table.assign(time=(table.event / at_risk)[table.time.sort_values().index].cumsum())


def _cox(table):
    """By the partial likelihood. Only the order of the times counts, and events have no ties."""
    order = np.lexsort([table.event, -table.time.round(9)])
    X, events = table[["x", "z"]].to_numpy()[order], table.event.to_numpy()[order] > 0.5
    coef = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        risks = np.exp(X @ coef)[:, None]
        totals = risks.cumsum(axis=0)[events]
        means = (risks * X).cumsum(axis=0)[events] / totals
        squares = ((risks * X)[:, :, None] * X[:, None]).cumsum(axis=0)[events] / totals[:, None]
        inverse = np.linalg.inv(squares.sum(axis=0) - means.T @ means)
        coef += inverse @ (X[events] - means).sum(axis=0)
    return Estimate(coef[0], inverse[0, 0], events.sum() - 2)


def _questionnaire(rng, rows=400):
    """A skewed item of five ordered levels, each of which adds 0.4 to y."""
    table = _covariates(rng, rows)
    level = np.digitize(table.x, [-1.5, -0.9, -0.2, 0.7])
    table["y"] = 0.4 * level + 0.4 * table.z + rng.standard_normal(rows)
    table["x"] = pd.Categorical(level, categories=range(5), ordered=True)
    return _hide(table, "x", "y", rng)


def _tiny(rng, rows=25):
    table = _covariates(rng, rows)
    table["y"] = 0.6 * table.x + 0.4 * table.z + rng.standard_normal(rows)
    return _hide(table, "x", "y", rng)


UNTUNED = (
    Scenario("Poisson", _counts, _poisson, 0.4),
    Scenario("Cox", _survival, _cox, 0.5, for_mice=_with_hazard),
    Scenario("ordinal item", _questionnaire, regression(lambda t: [t.x.cat.codes, t.z]), 0.4),
    Scenario("25 rows", _tiny, regression(lambda t: [t.x, t.z]), 0.6),
)
