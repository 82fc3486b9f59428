"""`delta=` shifts what is drawn, inside the chains."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from svmimpute import draw

HOLES = slice(0, 599)


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 1500))
    chances = softmax(np.outer(x, [0, 1, -1]), axis=1)
    level = (rng.random((1500, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    table = pd.DataFrame(
        {
            "x": x,
            "y": x + noise,
            "visits": pd.array(rng.poisson(6, 1500), "Int64"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 1500), "D"),
            "relapse": (rng.random(1500) < expit(1.5 * x - 1)).astype(float),
            "outcome": np.array(["same", "better", "worse"])[level],
        }
    )
    table.loc[HOLES, table.columns[1:]] = None
    return table


def drawn(table, name, m=1, **options):
    draws = draw(table[["x", name]], m, max_iter=1, n_jobs=1, **options)
    return pd.concat([each.loc[HOLES, name] for each in draws])


def test_a_number_moves_by_its_delta_in_each_row_and_within_its_bounds(trial):
    plain, sizes = drawn(trial, "y"), np.arange(1500) % 2 * -5.0
    assert_allclose(drawn(trial, "y", delta={"y": -5}), plain - 5)
    assert_allclose(drawn(trial, "y", delta={"y": sizes}), plain + sizes[:600])
    bounded = drawn(trial, "y", delta={"y": -5}, bounds={"y": (-6, None)})
    assert_allclose(bounded, np.maximum(plain - 5, -6))


def test_whole_numbers_move_by_a_fraction_on_average(trial):
    moves = drawn(trial, "visits", delta={"visits": 0.3}) - drawn(trial, "visits")
    assert set(moves) == {0, 1}
    assert moves.mean() == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    "size", [3, dt.timedelta(3), pd.Timedelta(hours=72), np.timedelta64(3, "D")]
)
def test_dates_move_by_days(trial, size):
    assert set(drawn(trial, "day", delta={"day": size}) - drawn(trial, "day")) == {
        pd.Timedelta("3D")
    }


@pytest.mark.parametrize(("delta", "size"), [(1, 1), (-1.5, -1.5), ({0: 2}, -2), (30, 30)])
def test_a_yes_or_no_moves_by_its_log_odds(trial, delta, size):
    x = trial.x[:600]
    moved = drawn(trial, "relapse", 4, delta={"relapse": delta})
    assert set(moved) <= {0, 1}
    for rows in (x < 0, x > 0):
        expected = expit(1.5 * x - 1 + size)[rows].mean()
        assert moved[rows].mean() == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("delta", [{"worse": 1.0}, {"worse": -2.0}, {"same": 1.0, "better": -1.0}])
def test_levels_move_by_their_log_odds(trial, delta):
    levels = ["same", "better", "worse"]
    logits = np.outer(trial.x[:600], [0, 1, -1]) + [delta.get(level, 0) for level in levels]
    shares = drawn(trial, "outcome", 4, delta={"outcome": delta}).value_counts(normalize=True)
    assert_allclose(shares[levels], softmax(logits, axis=1).mean(axis=0), atol=0.04)


def test_a_column_that_is_missing_with_the_shifted_one_follows_it():
    rng = np.random.default_rng(0)
    a, noise = rng.normal(size=(2, 600))
    table = np.column_stack([a, 0.5 * a + np.sqrt(0.75) * noise])
    table[:200] = np.nan
    means = np.mean(draw(table, 3, delta={0: 1})[:], axis=0)[:200].mean(axis=0)
    # The fixed point of a = b/2 + 1 and b = a/2.
    assert means == pytest.approx([4 / 3, 2 / 3], abs=0.25)


def test_a_value_that_is_constant_in_a_group_stays_so():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(60), 4)
    table = pd.DataFrame({"group": group, "size": rng.normal(size=60)[group]})
    table.loc[(group < 15) | (np.arange(240) % 4 == 0), "size"] = np.nan
    sizes = draw(table, 1, groups="group", delta={"size": 20})[0].groupby("group")["size"]
    assert (sizes.nunique() == 1).all()
    assert list(sizes.first() > 10) == [True] * 15 + [False] * 45


def test_no_shift_overrules_an_answered_follow_up():
    rng = np.random.default_rng(0)
    job = rng.choice(["yes", "no"], 300)
    table = pd.DataFrame({"job": job, "wage": np.where(job == "yes", rng.random(300), np.nan)})
    table.loc[:99, "job"] = None
    skip = {"wage": {"job": "no"}}
    assert (draw(table, 1, not_applicable=skip, delta={"job": {"no": 30}})[0].job == job).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": -5}, "must be a dict by column"),
        ({"delta": {"yy": 1}}, "delta= names 'yy'"),
        ({"delta": {"y": 1}, "columns": ["day"]}, "'y', which is only an input"),
        ({"delta": {"y": "much"}}, "must be a finite number, not 'much'"),
        ({"delta": {"y": np.nan}}, "must be a finite number"),
        ({"delta": {"y": dt.timedelta(1)}}, "must be a finite number"),
        ({"delta": {"y": [1, 2]}}, "each of the 1500 rows"),
        ({"delta": {"y": {0: 1}}}, "must be one size"),
        ({"delta": {"outcome": 1}}, "must name a level"),
        ({"delta": {"outcome": {"dead": 1}}}, "'dead', which 'outcome' never takes"),
    ],
)
def test_a_delta_that_means_nothing_is_refused(trial, options, message):
    with pytest.raises(ValueError, match=message):
        draw(trial, **options)


def test_a_delta_without_holes_is_pointed_out(trial):
    with pytest.warns(UserWarning, match="no effect on 'x'"):
        draw(trial[["x"]], 1, delta={"x": 1})


@pytest.mark.parametrize(("name", "days"), [("left", 3), ("admitted", -3)])
def test_a_date_that_is_drawn_by_its_gap_to_another_moves_too(name, days):
    rng = np.random.default_rng(0)
    admitted = rng.integers(0, 3650, 400)
    table = pd.DataFrame({"admitted": admitted, "left": admitted + rng.integers(1, 8, 400)})
    table[name] = table[name].mask(table.index < 150)
    (moved,) = draw(table, 1, delta={name: days})
    assert (moved.left - moved.admitted)[:150].mean() == pytest.approx(4 + 3, abs=0.7)


def test_a_delta_on_a_total_of_other_columns_is_pointed_out():
    parts = np.random.default_rng(0).lognormal(size=(100, 2))
    table = np.column_stack([parts, parts.sum(axis=1)])
    table[:20, 1:] = np.nan
    with pytest.warns(UserWarning, match="no effect on 2, which follows"):
        draw(table, 1, delta={2: 1})
