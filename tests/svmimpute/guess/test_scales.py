"""Amounts, zeros and straight lines: each is filled on the scale that suits it."""

import numpy as np
import pandas as pd
import pytest

import svmimpute

MODELS_ONLY = {"find_rules": False, "n_jobs": 1}


def guess(table, **options):
    return svmimpute.impute(table, **MODELS_ONLY, **options)


def one_draw(table, **options):
    return svmimpute.draw(table, 1, **MODELS_ONLY, **options)[0]


both_ways = pytest.mark.parametrize("fill", [guess, one_draw])


def hidden(table, column, share=0.2, seed=1):
    rows = np.random.default_rng(seed).random(len(table)) < share
    return table.assign(**{column: table[column].mask(rows)}), rows


@pytest.mark.parametrize("holes_in_the_input", [0, 0.2])
def test_small_amounts_are_filled_as_closely_as_large_ones(holes_in_the_input):
    rng = np.random.default_rng(0)
    a = rng.lognormal(8, 2, 1000)
    truth = pd.DataFrame({"a": a, "b": a * rng.uniform(0.85, 1.15, 1000), "z": rng.random(1000)})
    table, rows = hidden(truth, "b")
    table, lacking = hidden(table, "a", holes_in_the_input, seed=2)
    ratios = (guess(table)["b"] / truth["b"])[rows & ~lacking]
    assert ratios.between(1 / 1.5, 1.5).all() and ratios.median() == pytest.approx(1, abs=0.05)


@both_ways
def test_the_mean_of_a_skewed_amount_is_kept(fill):
    rng, filled, expected = np.random.default_rng(0), 0.0, 0.0
    for seed in range(6):
        x = rng.normal(size=1000)
        table = pd.DataFrame({"x": x, "y": np.exp(0.8 * x + rng.normal(0, 0.6, 1000))})
        table, rows = hidden(table, "y", 0.5, seed)
        filled += fill(table)["y"][rows].sum()
        expected += np.exp(0.8 * x[rows] + 0.6**2 / 2).sum()
    assert filled == pytest.approx(expected, rel=0.05)  # a median would be 16% short


def test_the_largest_row_follows_a_close_trend_beyond_the_observed_values():
    rng = np.random.default_rng(0)
    staff = np.append(rng.lognormal(3, 1.2, 400), 4000)
    payroll = np.append(40 * staff[:-1] * rng.lognormal(0, 0.05, 400), np.nan)
    assert np.nanmax(payroll) < 60_000
    assert guess(np.column_stack([staff, payroll]))[-1, 1] == pytest.approx(160_000, rel=0.15)


@pytest.mark.parametrize("cap", [100, 250])
def test_a_percentage_or_a_capped_amount_stays_under_its_end(cap):
    x = np.append(np.random.default_rng(0).lognormal(2, 0.8, 400), 900)
    y = np.minimum(x * (1 if cap == 100 else 6), cap if cap > 100 else np.inf)
    y[(y > 99) & (cap == 100)], y[-1] = np.nan, np.nan
    assert guess(np.column_stack([x, y]))[-1, 1] <= cap


def test_a_slip_in_an_amount_does_not_spread_to_its_neighbours():
    rng = np.random.default_rng(0)
    area = rng.lognormal(0, 1, 600)
    truth = pd.DataFrame({"area": area, "seed": 40 * area * rng.lognormal(0, 0.2, 600)})
    table, rows = hidden(truth, "seed")
    table.loc[np.flatnonzero(~rows & (area < 0.5))[0], "seed"] *= 100
    assert (guess(table)["seed"] / (40 * area))[rows].between(0.7, 1.5).all()


def test_a_slip_does_not_spread_through_a_lookup_to_the_rest_of_its_group():
    rng = np.random.default_rng(0)
    firm, staff = np.arange(1200) // 4 * 7 % 307, rng.lognormal(3, 1.5, 1200)
    pay = staff * rng.lognormal(3, 0.3, 307)[firm] * rng.lognormal(0, 0.1, 1200)
    table = pd.DataFrame({"firm": firm, "staff": staff, "pay": pay})
    table.loc[3::4, "pay"] = np.nan
    table.loc[np.flatnonzero(staff[::4] < 10)[:3] * 4, "pay"] *= 200
    ratios = (guess(table)["pay"] / pay)[3::4]
    assert np.log(ratios).std() < 0.2 and ratios.max() < 2.5


@both_ways
def test_a_difference_is_not_lost_in_the_bend_of_the_inputs(fill):
    rng = np.random.default_rng(0)
    admitted = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(3650, size=800), "D")
    truth = pd.DataFrame({"admitted": admitted, "age": rng.normal(60, 10, 800)})
    truth["left"] = admitted + pd.to_timedelta(rng.integers(1, 8, 800), "D")
    table, rows = hidden(truth, "left")
    table, lacking = hidden(table, "admitted", 0.1, seed=2)
    filled = fill(table)
    stays = (filled["left"] - filled["admitted"]).dt.days[rows ^ lacking]
    assert stays.between(0, 8).all() and stays.between(1, 7).mean() > 0.95
    assert stays.mean() == pytest.approx(4, abs=0.5)


def test_a_sum_of_skewed_parts_is_nearly_exact_without_a_rule():
    parts = np.random.default_rng(0).lognormal(5, 1.2, (800, 3))
    truth = pd.DataFrame(parts).add_prefix("part").assign(total=parts.sum(axis=1))
    table, rows = hidden(truth, "total")
    assert np.median(abs(guess(table)["total"] / truth["total"] - 1)[rows]) < 0.005


def test_an_amount_is_zero_where_it_surely_is_and_keeps_its_size_elsewhere():
    rng = np.random.default_rng(0)
    age, wealth = rng.uniform(20, 90, 1200), rng.normal(size=1200)
    pension = (age > 65) * np.exp(9 + 0.5 * wealth + rng.normal(0, 0.1, 1200))
    table, rows = hidden(
        pd.DataFrame({"age": age, "wealth": wealth, "pension": pension}), "pension"
    )
    filled = guess(table)["pension"]
    assert (filled[rows & (age < 62)] == 0).mean() > 0.98
    assert np.median(abs(filled / pension - 1)[rows & (age > 68)]) < 0.1
    assert filled[rows].sum() == pytest.approx(pension[rows].sum(), rel=0.05)


def test_guesses_of_a_rare_amount_keep_its_total_where_it_is_likeliest():
    rng, filled, expected = np.random.default_rng(0), 0.0, 0.0
    for _ in range(8):
        x = rng.normal(size=(1500, 2))
        chance = 1 / (1 + np.exp(2.5 - 1.2 * x.sum(axis=1)))
        amount = (rng.random(1500) < chance) * rng.lognormal(5, 0.3, 1500)
        rows = (chance > 0.5) & (rng.random(1500) < 0.6)
        filled += guess(np.column_stack([np.where(rows, np.nan, amount), x]))[rows, 0].sum()
        expected += chance[rows].sum() * np.exp(5 + 0.3**2 / 2)
    assert filled == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("shift", [-1.5, 0, 1.5])
def test_draws_have_the_share_of_zeros_and_no_crumbs(shift):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    chance = 1 / (1 + np.exp(-1.5 * x - shift))
    amount = (rng.random(3000) < chance) * np.exp(6 + 0.5 * x + rng.normal(0, 0.7, 3000))
    rows = rng.random(3000) < 1 / (1 + np.exp(1 - x))
    table = np.column_stack([x, np.where(rows, np.nan, amount)])
    drawn = np.array([t[rows, 1] for t in svmimpute.draw(table, 4, max_iter=1, **MODELS_ONLY)])
    assert np.mean(drawn == 0) == pytest.approx(1 - chance[rows].mean(), abs=0.03)
    for share in (0.05, 0.5):
        true = np.quantile(amount[rows & (amount > 0)], share)
        assert np.quantile(drawn[drawn > 0], share) == pytest.approx(true, rel=0.3)


def test_a_short_table_of_related_columns_is_not_filled_with_means():
    """No column is proved to depend on any one other, but each does on all of them together."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(3):
        truth = rng.normal(size=(90, 6))
        truth -= 0.9 * truth.mean(axis=1, keepdims=True)
        holes = rng.random(truth.shape) < 0.08
        errors += list(((guess(np.where(holes, np.nan, truth)) - truth) / truth.std())[holes])
    assert np.sqrt(np.mean(np.square(errors))) < 0.75
