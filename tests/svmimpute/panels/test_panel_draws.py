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
