"""Studies with a design: skip logic, weights, a small trial and few clusters."""

from functools import cache, partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

from ..tables import load
from .analyses import Estimate, Scenario, mean, regression

_FOLLOW_UPS = ["hours", "wage"]
# The filter reads only what the table shows, so every sweep draws it from the same distribution.
_SKIP_LOGIC = {
    "not_applicable": {name: {"participation": "no"} for name in _FOLLOW_UPS},
    "max_iter": 1,
}
_POPULATION_SHARES = np.array([0.6, 0.3, 0.1])
_COVARIATES = [f"x{j}" for j in range(15)]


@cache
def _work(folder):
    table = load("amounts/work", folder)
    return table.astype({n: "category" for n, c in table.items() if c.dtype.kind not in "iuf"})


def _work_with_holes(folder, rng):
    table = _work(folder).copy()
    for name in ("participation", *_FOLLOW_UPS):
        table[name] = table[name].mask(rng.random(len(table)) < 0.2)
    return table


def _labour_survey(section_skipped, rng, rows=500):
    """Half are in work. Where the filter is unanswered, the section is skipped at this rate."""
    x, z, hours, wage = rng.standard_normal((4, rows))
    works = rng.random(rows) < expit(x + 0.5 * z)
    table = pd.DataFrame({"x": x, "z": z, "hours": hours + 0.5 * x, "wage": wage + 0.5 * z})
    table["participation"] = pd.Categorical(np.where(works, "yes", "no"))
    unanswered = rng.random(rows) < expit(0.5 * x - 1.4)
    skipped = unanswered & (rng.random(rows) < section_skipped)
    table.loc[unanswered, "participation"] = np.nan
    for name in _FOLLOW_UPS:
        table.loc[~works | skipped | (rng.random(rows) < 0.2), name] = np.nan
    return table


def _share_in_work(table):
    return mean(table["participation"] == "yes")


def _flag_answers(table):
    """mice has no skip logic, so the filter is told whether a follow-up was answered."""
    answered = table[_FOLLOW_UPS].notna().any(axis=1)
    return table.drop(columns=_FOLLOW_UPS).assign(answered=answered.astype(float))


def _drop_follow_ups(table):
    return table.drop(columns=_FOLLOW_UPS)


def _stratified(rng, rows=150):
    """The amount's mean in the population is 1."""
    stratum = np.repeat(range(3), rows)
    x, noise = rng.standard_normal((2, len(stratum)))
    overall = _POPULATION_SHARES @ np.exp(1.2 * np.arange(3) + (0.4**2 + 0.75**2) / 2)
    amount = np.exp(1.2 * stratum + 0.4 * x + 0.75 * noise) / overall
    amount[rng.random(len(stratum)) < np.array([0.5, 0.25, 0.05])[stratum]] = np.nan
    return pd.DataFrame({"amount": amount, "x": x, "weight": _POPULATION_SHARES[stratum] / rows})


def _weighted_total(table):
    strata = table["amount"].to_numpy().reshape(3, -1)
    variance = _POPULATION_SHARES**2 @ strata.var(axis=1, ddof=1) / strata.shape[1]
    return Estimate(_POPULATION_SHARES @ strata.mean(axis=1), variance, strata.size - 3)


def _trial(rng, rows=60):
    table = pd.DataFrame(rng.standard_normal((rows, len(_COVARIATES))), columns=_COVARIATES)
    arm = np.arange(rows) % 2.0
    y = 0.5 * arm + 0.25 * table.sum(axis=1) + rng.standard_normal(rows)
    return table.assign(arm=arm, y=y.mask(rng.permutation(rows) < 0.3 * rows))


def _clustered(rng, clusters=10, size=40):
    cluster = np.repeat(range(clusters), size)
    x, noise = rng.standard_normal((2, len(cluster)))
    y = np.sqrt(0.3) * rng.standard_normal(clusters)[cluster] + 0.3 * x + np.sqrt(0.61) * noise
    y[rng.random(len(y)) < 0.2] = np.nan
    return pd.DataFrame(
        {"treated": cluster % 2.0, "x": x, "y": y, "cluster": pd.Categorical(cluster)}
    )


def _cluster_robust(table):
    X = np.column_stack([table["treated"], table["x"], np.ones(len(table))])
    groups = {"groups": table["cluster"].cat.codes.to_numpy()}
    return sm.OLS(table["y"].to_numpy(), X).fit(cov_type="cluster", cov_kwds=groups, use_t=True)


def surveys(folder: str | None) -> tuple[Scenario, ...]:
    """The scenarios. The first reads `amounts/work` from the folder of tables."""
    filtered = partial(Scenario, analyse=_share_in_work, controls=_SKIP_LOGIC)
    return (
        filtered(
            "filter", partial(_work_with_holes, folder), truth=428 / 753, for_mice=_flag_answers
        ),
        filtered(
            "filter, simulated", partial(_labour_survey, 0), truth=0.5, for_mice=_flag_answers
        ),
        filtered(
            "filter, section skipped",
            partial(_labour_survey, 1),
            truth=0.5,
            for_mice=_drop_follow_ups,
        ),
        filtered(
            "filter, half skipped", partial(_labour_survey, 0.5), truth=0.5, for_mice=_flag_answers
        ),
        Scenario("weights", _stratified, _weighted_total, 1.0, controls={"weights": "weight"}),
        Scenario(
            "small trial",
            _trial,
            regression(lambda t: [t["arm"], t[_COVARIATES].to_numpy()]),
            0.5,
            m=10,
        ),
        Scenario("few clusters", _clustered, _cluster_robust, 0.0),
    )
