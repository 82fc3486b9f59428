"""Draws follow the true conditional distribution, and pooled intervals are honest."""

import numpy as np
import pytest
from scipy.special import expit

from svmimpute import draw, pool


def hide(values, chance, rng):
    return np.where(rng.random(len(values)) < chance, np.nan, values)


def regress(y, *terms):
    """The first term's coefficient and its variance."""
    X = np.column_stack([*terms, np.ones(len(y))])
    coef, (squares,), *_ = np.linalg.lstsq(X, y, rcond=None)
    return coef[0], np.linalg.inv(X.T @ X)[0, 0] * squares / (len(y) - X.shape[1])


@pytest.mark.parametrize(
    "term", [lambda x, z: x * z, lambda x, z: x**2], ids=["interaction", "square"]
)
def test_a_term_that_the_imputer_was_not_told_of_is_estimated_without_bias(term):
    """Predictive mean matching is off by 0.06 and 0.11 here, and covers 80% and 60% of the time."""
    results = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        z, x, noise = rng.normal(size=(3, 500))
        x = 0.5 * z + np.sqrt(0.75) * x
        y = 0.6 * x + 0.4 * z + 0.5 * term(x, z) + noise
        table = np.column_stack([hide(x, expit((y - y.mean()) / y.std() - 0.8), rng), z])
        draws = draw(np.column_stack([table, y]), max_iter=1, random_state=seed, n_jobs=1)
        fits = [regress(y, term(t[:, 0], z), t[:, 0], z) for t in draws]
        results.append(pool(*np.transpose(fits), df_complete=496))
    assert np.mean([pooled.estimate for pooled in results]) == pytest.approx(0.5, abs=0.04)
    assert sum(pooled.ci_low < 0.5 < pooled.ci_high for pooled in results) >= 25


@pytest.mark.parametrize("n_inputs", [0, 3])
def test_draws_carry_the_uncertainty_of_the_model_as_well_as_the_noise(n_inputs):
    """With 100 values seen and 400 not, the drawn mean has variance 1/100 + 1/400, not 1/400."""
    table = np.random.default_rng(0).normal(size=(500, 1 + n_inputs))
    table[100:, 0] = np.nan
    means = draw(table, m=6, max_iter=30, n_jobs=1).traces[0].mean
    assert 0.7 < means.var() / (np.nanvar(table[:, 0]) * (1 / 100 + 1 / 400)) < 1.6


def test_the_spread_of_the_draws_follows_the_inputs():
    rng = np.random.default_rng(0)
    x, other, noise = rng.normal(size=(3, 1500))
    y = other + np.where(x > 0, 1, 0.2) * noise
    y[:500] = np.nan
    residuals = (draw(np.column_stack([x, other, y]), m=1)[0][:, 2] - other)[:500]
    assert residuals[x[:500] > 0.5].std() == pytest.approx(1, abs=0.2)
    assert residuals[x[:500] < -0.5].std() == pytest.approx(0.2, abs=0.1)


def test_a_sharp_curve_is_drawn_with_its_own_noise_and_no_less():
    rng = np.random.default_rng(0)
    inputs = rng.uniform(-2, 2, size=(1500, 5))
    curve = np.sin(2 * inputs[:, 0]) * inputs[:, 1] + np.abs(inputs[:, 2])
    y = curve + 0.2 * rng.normal(size=1500)
    y[:400] = np.nan
    drawn = draw(np.column_stack([y, inputs]), m=1, max_iter=1)[0][:400, 0]
    assert 0.19 < (drawn - curve[:400]).std() < 0.4


def test_holes_in_one_row_are_drawn_together_and_with_their_full_spread():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(600, 1)) + 0.05 * rng.normal(size=(600, 2))
    table[:200] = np.nan
    drawn = draw(table, m=1)[0][:200]
    assert np.corrcoef(drawn.T)[0, 1] > 0.98
    assert drawn.std() == pytest.approx(1, abs=0.2)


def test_an_amount_that_is_often_zero_is_drawn_as_zero_as_often():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1500, 3))
    amount = (rng.random(1500) < expit(inputs[:, 0] - 0.5)) * rng.lognormal(inputs[:, 1] / 2)
    table = np.column_stack([np.r_[np.full(500, np.nan), amount[500:]], inputs])
    drawn = np.array(list(draw(table, m=4, max_iter=1)))[:, :500, 0]
    assert np.mean(drawn == 0) == pytest.approx(np.mean(amount == 0), abs=0.05)


def test_levels_are_drawn_in_the_shares_of_their_group():
    rng = np.random.default_rng(0)
    shares = np.array([[0.7, 0.3, 0.0], [0.1, 0.3, 0.6]])
    group = np.arange(2000) % 2
    level = (rng.random((2000, 1)) > shares.cumsum(axis=1)[group]).sum(axis=1).astype(float)
    level[:800] = np.nan
    draws = draw(np.column_stack([level, group]), m=8, max_iter=1, categorical=[0, 1])
    drawn = np.concatenate([table[:800, 0] for table in draws]).astype(int)
    got = np.array([np.bincount(drawn[g::2], minlength=3) / 3200 for g in (0, 1)])
    seen = np.array([np.bincount(level[800 + g :: 2].astype(int), minlength=3) for g in (0, 1)])
    assert got == pytest.approx(seen / 600, abs=0.04)
    assert got[0, 2] == 0


def test_a_table_too_long_for_one_cell_is_drawn_as_well():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 9000))
    y = hide(np.sin(2 * a) * b + 0.1 * noise, 0.2, rng)
    drawn = draw(np.column_stack([a, b, y]), m=1, max_iter=1)[0][:, 2]
    errors = (drawn - np.sin(2 * a) * b)[np.isnan(y)]
    assert np.quantile(np.abs(errors), 0.683) == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize(
    ("n_seen", "n_inputs", "n_telling"), [(42, 16, 16), (17, 4, 2), (25, 40, 0), (40, 200, 0)]
)
def test_in_a_small_sample_draws_differ_from_each_other_as_from_the_truth(
    n_seen, n_inputs, n_telling
):
    """So they do if they come from the posterior. Inputs that fit the noise make them agree."""
    apart, wrong = [], []
    for seed in range(2000 // (n_inputs + 50) // 2):
        rng = np.random.default_rng(seed)
        table = rng.normal(size=(n_seen + 40, 1 + n_inputs))
        table[:, 0] += table[:, 1 : 1 + n_telling].sum(axis=1) / np.sqrt(n_telling or 1)
        truth, table[n_seen:, 0] = table[n_seen:, 0].copy(), np.nan
        drawn = np.array(list(draw(table, m=3, max_iter=1, n_jobs=1)))[:, n_seen:, 0]
        apart.append(drawn.var(axis=0, ddof=1).mean())
        wrong.append(np.mean((drawn - truth) ** 2) / 2)
    assert np.mean(apart) == pytest.approx(np.mean(wrong), rel=0.2)
