"""Draws keep what lies between groups and along time."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from svmimpute import draw


def in_runs(n, length, rng):
    return (rng.random(n // length + 1) < 0.3).repeat(length)[:n]


def test_the_variance_of_every_tier_is_kept(schools, rng):
    holes = (rng.random(960) < 0.4) | in_runs(960, 8, rng)
    tables = draw(schools.assign(score=schools["score"].mask(holes)), 8, groups=["school", "class"])

    def variances(table):
        score = table["score"].to_numpy().reshape(40, 3, 8)
        return (
            score.mean(axis=(1, 2)).var(),
            score.mean(axis=2).var(axis=1).mean(),
            score.var(axis=2).mean(),
        )

    assert np.mean([variances(t) for t in tables], axis=0) == pytest.approx(
        variances(schools), rel=0.2
    )


@pytest.mark.parametrize("poles", [[0.9], [0.9, 0.9], [0.0]], ids=["rough", "smooth", "noise"])
def test_steps_keep_their_size_inside_gaps_and_at_their_edges(rng, poles):
    y = lfilter([1], np.poly(poles), rng.normal(size=3000))
    holes = in_runs(3000, 12, rng)
    table = pd.DataFrame({"time": np.arange(3000), "y": np.where(holes, np.nan, y)})
    tables = [t["y"].to_numpy() for t in draw(table, 4, time="time", max_iter=1)]
    for where in (holes[1:] & holes[:-1], holes[1:] != holes[:-1]):
        assert np.diff(tables)[:, where].std() == pytest.approx(np.diff(y).std(), rel=0.15)
    assert np.std(tables, axis=0)[holes].min() > 0


def test_each_unit_keeps_its_own_size_of_steps(rng):
    unit, time = np.divmod(np.arange(2000), 100)
    y = (rng.normal(size=(20, 100)) * np.tile([0.2, 2], 10)[:, None]).cumsum(axis=1).ravel()
    table = pd.DataFrame(
        {"unit": unit, "time": time, "y": np.where(in_runs(2000, 5, rng), np.nan, y)}
    )
    steps = np.diff(
        draw(table, 1, groups="unit", time="time")[0]["y"].to_numpy().reshape(10, 2, 100)
    )
    assert steps.std(axis=(0, 2)) == pytest.approx([0.2, 2], rel=0.2)


def test_steps_after_dropout_are_as_large_as_the_others_are_by_then(rng):
    unit, time = np.divmod(np.arange(4000), 20)
    y = (rng.normal(size=(200, 20)) * np.linspace(2, 0.3, 20)).cumsum(axis=1).ravel()
    gone = time >= rng.integers(5, 35, 200)[unit]
    table = pd.DataFrame({"unit": unit, "time": time, "y": np.where(gone, np.nan, y)})
    steps = np.diff([t["y"] for t in draw(table, 2, groups="unit", time="time", max_iter=1)])
    assert steps[:, gone[1:]].std() == pytest.approx(np.diff(y)[gone[1:]].std(), rel=0.15)


@pytest.mark.parametrize("keys", [{"groups": "unit"}, {"groups": "unit", "time": "time"}])
def test_whether_and_how_much_keep_their_own_relations_to_an_input(rng, keys):
    unit, time = np.divmod(np.arange(3000), 15)
    x, whether, noise = lfilter([0.6], [1, -0.8], rng.normal(size=(3, 200, 15))).reshape(3, -1)
    y = (whether + x > 0.3) * np.exp(rng.normal(3, 0.4, 200)[unit] - 0.6 * x + 0.3 * noise)
    holes = in_runs(3000, 3, rng)
    table = pd.DataFrame({"unit": unit, "time": time, "x": x, "y": np.where(holes, np.nan, y)})

    def figures(values):
        some = holes & (values > 0)
        whether = np.corrcoef(x[holes], some[holes])[0, 1]
        return some[holes].mean(), whether, np.polyfit(x[some], np.log(values[some]), 1)[0]

    drawn = [figures(t["y"].to_numpy()) for t in draw(table, 4, max_iter=1, **keys)]
    assert np.mean(drawn, axis=0) == pytest.approx(figures(y), abs=0.1)


@pytest.mark.parametrize("keys", [{"groups": "unit"}, {"groups": "unit", "time": "time"}])
def test_a_total_stays_close_to_the_sum_of_its_parts(rng, keys):
    unit, time = np.divmod(np.arange(1200), 12)
    a, b = rng.uniform(0, 100, 100)[unit] + rng.normal(0, 5, 1200), rng.gamma(9, 6, 1200)
    y = np.where(in_runs(1200, 3, rng), np.nan, a + b + rng.normal(0, 0.3, 1200))
    table = pd.DataFrame({"unit": unit, "time": time, "a": a, "b": b, "y": y})
    misses = (draw(table, 1, max_iter=1, **keys)[0]["y"] - a - b)[np.isnan(y)]
    assert np.median(np.abs(misses)) == pytest.approx(0.675 * 0.3, rel=0.25)


def test_dates_of_visits_stay_whole_days_and_in_order(rng):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(20, 40, 200).cumsum(), "D")
    holes = in_runs(200, 4, rng) & (np.arange(200) % 196 > 3)
    table = pd.DataFrame({"visit": np.arange(200), "day": pd.Series(days).mask(holes)})
    drawn = draw(table, 1, time="visit", max_iter=1)[0]["day"]
    assert (drawn == drawn.dt.normalize()).all()
    assert drawn.diff().dropna().dt.days.between(5, 55).all()


def test_two_incomplete_series_keep_the_relation_of_their_steps(panel, holed):
    def slope(table):
        steps = table.groupby("unit")[["x", "y"]].diff().dropna()
        return np.polyfit(steps["x"], steps["y"], 1)[0]

    tables = draw(holed, 3, groups="unit", time="time")
    assert np.mean([slope(t) for t in tables]) == pytest.approx(slope(panel), abs=0.06)


@pytest.mark.parametrize("n_levels", [2, 5, 200])
def test_a_category_changes_as_seldom_as_it_did(rng, n_levels):
    spell = np.cumsum(rng.random(4000) < 0.06)
    level = rng.integers(n_levels, size=spell[-1] + 1)[spell]
    table = pd.DataFrame(
        {"time": np.arange(4000), "level": np.where(in_runs(4000, 6, rng), np.nan, level)}
    )
    drawn = draw(table, 3, time="time", categorical="level", max_iter=1)
    changes = np.mean([np.count_nonzero(np.diff(t["level"])) for t in drawn])
    assert changes == pytest.approx(np.count_nonzero(np.diff(level)), rel=0.15)


def test_the_threads_change_no_draw(holed):
    one, two = (draw(holed, 2, groups="unit", time="time", max_iter=2, n_jobs=k) for k in (1, 2))
    assert one[1].equals(two[1]) and not one[0].equals(one[1])
