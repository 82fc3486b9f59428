"""Best guesses with `groups` and `time`."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from svmimpute import SVMImputer, draw, impute

KEYS = {"groups": "unit", "time": "time"}


def rmse(filled, truth, holed):
    return float(np.sqrt(np.mean((filled - truth)[holed.isna()] ** 2)))


def interpolated(holed, name):
    return holed.groupby("unit")[name].transform(lambda s: s.interpolate(limit_direction="both"))


def test_numbers_beat_interpolation_and_the_fill_row_by_row(panel, holed):
    ours, alone = impute(holed, **KEYS), impute(holed)
    for name in "xy":
        rivals = (
            rmse(f, panel[name], holed[name]) for f in (alone[name], interpolated(holed, name))
        )
        assert rmse(ours[name], panel[name], holed[name]) < 0.85 * min(rivals)
    assert_frame_equal(ours.mask(holed.isna()), holed)


def test_a_category_is_as_good_as_its_last_value(panel, holed):
    carried = holed.groupby("unit")["state"].transform(lambda s: s.ffill().bfill())
    wrong = (impute(holed, **KEYS)["state"] != panel["state"]).sum()
    assert wrong <= (carried != panel["state"]).sum()


def test_a_category_of_very_many_levels_persists(rng):
    spell = np.arange(3000) // 10
    table = pd.DataFrame({"unit": spell // 3, "time": np.arange(3000) % 30, "firm": spell})
    holes = (rng.random(3000) < 0.2) & np.isin(table["time"] % 10, [3, 6])
    filled = impute(table.assign(firm=table["firm"].mask(holes)), categorical="firm", **KEYS)
    assert (filled["firm"] == table["firm"]).all()


def test_neither_the_order_of_rows_nor_the_threads_change_a_fill(holed):
    shuffled = holed.sample(frac=1, random_state=0)
    filled = impute(shuffled, n_jobs=2, **KEYS)
    assert_frame_equal(
        filled, impute(holed, n_jobs=1, **KEYS).loc[shuffled.index], check_exact=True
    )


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: pd.Timestamp("2020-01-01") + pd.to_timedelta(t - 2000, unit="D"),
        lambda t: (pd.Timestamp("2020-01-01") + pd.to_timedelta(t - 2000, unit="D")).astype(str),
        lambda t: pd.to_timedelta(t, unit="s"),
        lambda t: t.map(lambda year: pd.Period(str(year), "Y")),
        lambda t: pd.Categorical(
            [f"wave {k - 2000}" for k in t], [f"wave {k}" for k in range(20)], True
        ),
        lambda t: t * 1e-9,
    ],
    ids=["dates", "text", "durations", "periods", "waves", "tiny"],
)
def test_time_may_be_of_any_kind(holed, spell):
    holed = holed.drop(columns="state")
    filled = impute(holed.assign(time=spell(holed["time"])), **KEYS)
    assert np.abs(filled["y"] - impute(holed, **KEYS)["y"]).max() < 0.1


def test_polars_and_arrays_give_the_same_fills(holed):
    holed = holed.drop(columns="state")
    expected = impute(holed, **KEYS)["y"].to_numpy()
    assert impute(pl.from_pandas(holed), **KEYS)["y"].to_numpy() == pytest.approx(expected)
    array = holed.assign(unit=pd.factorize(holed["unit"])[0]).to_numpy(float)
    assert impute(array, groups=0, time=1)[:, 3] == pytest.approx(expected)


def test_a_smooth_series_at_uneven_and_repeated_times_is_followed_between_them(rng):
    time = np.sort(rng.uniform(0, 60, 500).round(1))
    table = pd.DataFrame({"time": time, "y": np.sin(time) + 0.2 * time})
    holed = table.assign(y=table["y"].mask(rng.random(500) < 0.3))
    seen = holed.dropna()
    line = np.interp(time, seen["time"], seen["y"])
    error = rmse(impute(holed, time="time")["y"], table["y"], holed["y"])
    assert error < 0.5 * rmse(line, table["y"], holed["y"])


@pytest.mark.parametrize(("step", "period"), [("h", 24), ("D", 7), ("MS", 12), (None, 37)])
def test_a_cycle_carries_on_through_a_long_gap(rng, step, period):
    n = 20 * period
    time = pd.date_range("2001-01-01", periods=n, freq=step) if step else np.arange(n)
    y = np.where(np.arange(n) % period < period / 3, 5.0, 0.0) + rng.normal(0, 0.3, n)
    table = pd.DataFrame({"time": time, "y": y})
    holed = table.assign(y=table["y"].mask((np.arange(n) // (period + 3)) % 5 == 2))
    assert rmse(impute(holed, time="time")["y"], y, holed["y"]) < 0.3 * y.std()


def test_a_shock_that_all_units_share_is_read_off_the_others(rng):
    unit, time = np.divmod(np.arange(800), 40)
    y = rng.normal(size=40)[time] + rng.normal(size=20)[unit] + rng.normal(0, 0.1, 800)
    holed = pd.DataFrame({"unit": unit, "time": time, "y": y}).mask(
        rng.random((800, 3)) < [0, 0, 0.2]
    )
    assert rmse(impute(holed, **KEYS)["y"], y, holed["y"]) < 0.25


def test_a_gap_follows_the_curve_of_growth_that_the_units_share(rng):
    unit, time = np.divmod(np.arange(360), 12)
    y = 10 / (1 + np.exp(6 - time)) + rng.normal(size=30)[unit] + rng.normal(0, 0.1, 360)
    gaps = (time - unit % 7 >= 0) & (time - unit % 7 < 6)
    holed = pd.DataFrame({"unit": unit, "time": time, "y": np.where(gaps, np.nan, y)})
    assert rmse(impute(holed, **KEYS)["y"], y, holed["y"]) < 0.16


def test_a_unit_without_values_is_like_those_numbered_next_to_it(rng):
    unit, time = np.divmod(np.arange(200), 5)
    y = 10.0 * (unit // 10) + rng.normal(size=40)[unit] + rng.normal(0, 0.3, 200)
    holed = pd.DataFrame({"unit": unit, "time": time, "y": np.where(unit % 10 == 4, np.nan, y)})
    assert rmse(impute(holed, **KEYS)["y"], y, holed["y"]) < 0.2 * y.std()


@pytest.mark.parametrize(
    "curve",
    [lambda a, b: a * a, lambda a, b: a * b, lambda a, b: np.sin(3 * a)],
    ids=["square", "product", "wave"],
)
def test_a_short_series_follows_a_curve_in_its_other_columns(rng, curve):
    a, b, steps = rng.normal(size=(3, 500))
    y = 0.1 * steps.cumsum() + curve(a, b)
    holed = pd.DataFrame({"time": np.arange(500), "a": a, "b": b, "y": y})
    holed["y"] = holed["y"].mask(rng.random(500) < 0.2)
    assert rmse(impute(holed, time="time")["y"], y, holed["y"]) < 0.65 * curve(a, b).std()


def test_a_unit_that_lacks_a_column_wholly_takes_it_from_its_other_columns(panel):
    panel = panel.assign(y=2 * panel["x"] + np.sin(np.arange(600)))
    holed = panel.assign(y=panel["y"].mask(panel["unit"] < "u05"))
    assert rmse(impute(holed, **KEYS)["y"], panel["y"], holed["y"]) < 0.15 * panel["y"].std()


def test_nested_groups_come_close_to_the_best_linear_guess(schools, rng):
    holes = rng.random(960) < 0.3
    holes[schools["class"].eq(0) & (schools["school"] < 8)] = True
    holed = schools.assign(score=schools["score"].mask(holes))
    same = [np.equal.outer(*[np.arange(960) // size] * 2) for size in (24, 8, 1)]
    covariance, trend = same[0] + 0.49 * same[1] + 0.49 * same[2], 0.5 * schools["x"]
    pulls = np.linalg.solve(covariance[~holes][:, ~holes], (schools["score"] - trend)[~holes])
    best = rmse(trend + covariance[:, ~holes] @ pulls, schools["score"], holed["score"])
    filled = impute(holed, groups=["school", "class"])
    assert rmse(filled["score"], schools["score"], holed["score"]) < 1.06 * best


@pytest.mark.parametrize("fill", [impute, lambda *table, **keys: draw(*table, m=1, **keys)[0]])
def test_what_is_constant_in_a_group_or_at_a_time_stays_so(schools, rng, fill):
    table = schools.assign(time=np.arange(960) % 8, rate=rng.normal(size=8)[np.arange(960) % 8])
    holed = table.mask(rng.random(table.shape) < [0, 0, 0.1, 0.1, 0.4, 0.4, 0, 0.4])
    holed.loc[table["school"] < 3, ["faith", "teacher_age"]] = np.nan
    holed.loc[table["time"] == 4, "rate"] = np.nan
    filled = fill(holed, groups=["school", "class"], time="time")
    for name, by in {"faith": "school", "teacher_age": ["school", "class"], "rate": "time"}.items():
        assert (filled.groupby(by)[name].nunique() == 1).all()
        copied = holed.groupby(by)[name].transform("count") > 0
        assert (filled[name] == table[name])[copied].all()


def test_one_wild_value_spoils_no_fill_but_a_giant_unit_keeps_its_size(rng):
    unit, time = np.divmod(np.arange(3000), 5)
    y = (rng.normal(size=600)[unit] + rng.normal(0, 0.1, 3000)) + 1e4 * (unit == 0)
    holed = pd.DataFrame({"unit": unit, "time": time, "y": np.where(time == 2, np.nan, y)})
    holed.loc[51, "y"] = -1e9
    assert np.abs(impute(holed, **KEYS)["y"] - y)[time == 2].max() < 1


@pytest.mark.parametrize("fill", [impute, lambda *table, **keys: draw(*table, m=1, **keys)[0]])
def test_bedtimes_on_either_side_of_midnight_are_neighbours(rng, fill):
    unit, time = np.divmod(np.arange(400), 20)
    minutes = (rng.normal(0, 30, 20)[unit] + rng.normal(0, 15, 400)).astype(int) % 1440
    beds = [None if rng.random() < 0.2 else dt.time(*divmod(m, 60)) for m in minutes]
    filled = fill(pd.DataFrame({"unit": unit, "time": time, "bed": beds}), **KEYS)["bed"]
    misses = (np.array([60 * bed.hour + bed.minute for bed in filled]) - minutes + 720) % 1440 - 720
    assert 0 < np.abs(misses).max() < 75


def test_a_sensor_that_mostly_sends_a_code_lends_it_to_no_hole(panel, holed):
    holed.loc[holed["y"].notna() & (holed["unit"] < "u03") & (holed["time"] > 2004), "y"] = -999
    with pytest.warns(UserWarning, match="-999"):
        filled = impute(holed, **KEYS)
    assert filled["y"][holed["y"].isna()].min() >= panel["y"].min()


def test_a_column_that_inputs_leaves_out_has_no_say(holed, rng):
    options = {"inputs": {"y": ["x"]}, "columns": ["x", "y", "state"], **KEYS}
    other = holed.assign(
        state=holed["state"].where(holed["state"].isna(), rng.choice(["a", "b"], 600))
    )
    assert np.allclose(impute(holed, **options)["y"], impute(other, **options)["y"])


@pytest.mark.parametrize("fill", [impute, lambda *table, **keys: draw(*table, m=1, **keys)[0]])
def test_skip_logic_and_bounds_hold(panel, rng, fill):
    table = panel.assign(y=panel["y"].mask(panel["state"] == "low"))
    holed = table.mask(rng.random(table.shape) < [0, 0, 0.2, 0.2, 0.3])
    options = {"not_applicable": {"y": {"state": "low"}}, "bounds": {"x": (-50, 50)}}
    filled = fill(holed, **options, **KEYS)
    assert (filled["y"].isna() == (filled["state"] == "low")).all()
    assert abs((filled["state"] == "low").mean() - (table["state"] == "low").mean()) < 0.04


@settings(max_examples=20, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    st.integers(1, 40), st.integers(1, 12), st.integers(1, 9), st.integers(0, 2), st.integers(0, 99)
)
@pytest.mark.filterwarnings("ignore:Cannot fill every column")
def test_any_small_layout_is_filled_within_the_range_seen(n, n_units, n_times, leave_out, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "outer": rng.integers(2, size=n),
            "unit": rng.integers(n_units, size=n),
            "time": rng.integers(n_times, size=n),
            "amount": rng.lognormal(size=n) * 10.0 ** rng.integers(-150, 150),
            "count": rng.poisson(0.5, n),
            "level": rng.choice(list("abcdef"[: 1 + seed % 6]), n),
        }
    )
    holes = rng.random(table.shape) < rng.uniform(0, 0.7, 6)
    holes[0] = False
    keys = [{"groups": ["outer", "unit"], "time": "time"}, {"groups": "unit"}, {"time": "time"}]
    holed, imputer = table.mask(holes), SVMImputer(effort="fast", **keys[leave_out])
    fills = imputer.fit_transform(holed), draw(holed, 1, max_iter=2, **keys[leave_out])[0]
    for filled in (*fills, imputer.transform(holed.mask(~holes & (rng.random(holes.shape) < 0.5)))):
        assert filled.notna().all(axis=None)
        for name in ("amount", "count"):
            assert filled[name].between(holed[name].min(), holed[name].max()).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": "units"}, "groups=.*'units'.*'unit'"),
        ({"time": "state"}, "time= names 'state', which holds text"),
        ({"time": ["time", "x"]}, "time="),
        ({"groups": ["unit", "time"], "time": "time"}, "both groups= and time="),
        ({"groups": "blank"}, "groups= names 'blank', which has no observed value"),
    ],
)
def test_bad_keys_are_refused_by_name(holed, keys, message):
    with pytest.raises(ValueError, match=message):
        impute(holed.assign(blank=np.nan), **keys)


@pytest.mark.parametrize("hidden_by", ["a course in time", "the units' levels"])
def test_a_wave_along_an_input_is_found_behind_what_the_keys_explain(hidden_by):
    rng = np.random.default_rng(2)
    (unit, time), x = np.divmod(np.arange(600), 12), rng.uniform(-2, 2, 600)
    level = 3 * np.sin(time / 2) if "time" in hidden_by else rng.normal(0, 3, 50)[unit]
    y, holes = level + 2 * np.cos(3 * x) + rng.normal(0, 0.3, 600), rng.random(600) < 0.15
    table = pd.DataFrame({"unit": unit, "time": time, "x": x, "y": np.where(holes, np.nan, y)})
    misses = (impute(table, groups="unit", time="time")["y"] - y)[holes]
    assert misses.var() < 0.5 * np.var(2 * np.cos(3 * x))
