"""Grades, dates, clock times, codes and record numbers get fills that make sense for them."""

import datetime as dt
import warnings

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


def hidden(table, column, share=0.2):
    rows = np.random.default_rng(1).random(len(table)) < share
    return table.assign(**{column: table[column].mask(rows)}), rows


def graded(codes, ordered):
    return pd.Categorical.from_codes(codes, list("qwertyuiopas")[: max(codes) + 1], ordered=ordered)


@pytest.mark.parametrize("column", ["grade", "x"])
def test_the_order_of_a_category_helps_as_target_and_as_input(column):
    rng, errors = np.random.default_rng(0), {False: 0.0, True: 0.0}
    for _ in range(3):
        x = rng.normal(size=200)
        codes = pd.qcut(x + rng.normal(0, 0.5, 200), 12, labels=False)
        for ordered in errors:
            table, _ = hidden(pd.DataFrame({"x": x, "grade": graded(codes, ordered)}), column, 0.7)
            filled = guess(table)
            assert filled["grade"].dtype == table["grade"].dtype
            errors[ordered] += abs(filled["grade"].cat.codes - codes + filled["x"] - x).sum()
    assert errors[True] < 0.95 * errors[False]


def test_an_order_that_says_nothing_does_no_harm():
    rng = np.random.default_rng(0)
    codes = rng.integers(6, size=600)
    x = np.array([0, 5, 1, 4, 2, 3])[codes] + rng.normal(0, 0.25, 600)
    table, rows = hidden(pd.DataFrame({"x": x, "kind": graded(codes, True)}), "kind")
    assert (guess(table)["kind"].cat.codes == codes)[rows].mean() > 0.9


@both_ways
@pytest.mark.parametrize(
    ("step", "effect"),
    [
        ("D", lambda t: np.array([0, 30, 5, 25, 10, -10, 40])[t.day_of_week]),
        ("D", lambda t: 30 * t.is_month_end + 10 * np.cos(2 * np.pi * t.day_of_year / 365)),
        ("h", lambda t: 20 * np.sin(2 * np.pi * t.hour / 24)),
    ],
    ids=["weekday", "month", "hour"],
)
def test_a_number_that_follows_the_calendar_is_found(fill, step, effect):
    rng = np.random.default_rng(0)
    when = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(3000, size=1000), step)
    truth = pd.DataFrame({"when": when, "y": effect(when) + rng.normal(size=1000)})
    table, rows = hidden(truth, "y")
    error = np.sqrt(np.mean((fill(table)["y"] - truth["y"])[rows] ** 2))
    assert error < (1.25 if fill is guess else 2.2)  # about 12 without the calendar


@both_ways
@pytest.mark.parametrize(
    ("frequency", "zone"),
    [
        *(
            (frequency, None)
            for frequency in ("MS", pd.offsets.MonthEnd(), "QS", "W-MON", "B", "bh", "15min")
        ),
        ("MS", "Europe/Berlin"),
        ("MS", "America/New_York"),
    ],
)
def test_a_filled_date_keeps_to_the_pattern_of_the_others(fill, frequency, zone):
    rng = np.random.default_rng(0)
    every = pd.date_range("2001-01-01", periods=160, freq=frequency, tz=zone)
    places = rng.integers(160, size=400)
    table = pd.DataFrame({"when": every[places], "x": places + rng.normal(0, 8, 400)})
    table, rows = hidden(table, "when")
    filled = fill(table)["when"][rows]
    assert filled.isin(every).mean() >= (0.9 if zone else 1) and filled.nunique() > 30


def test_dates_without_a_pattern_are_not_given_one():
    rng = np.random.default_rng(0)
    days = np.append(rng.choice(3000, 30, replace=False), np.arange(1000, 1040))
    when = pd.Timestamp("2010-01-01") + pd.to_timedelta(days, "D")
    table = pd.DataFrame({"when": when.where(np.arange(70) < 30), "x": days})
    assert guess(table)["when"].tolist() == when.tolist()


@both_ways
@pytest.mark.parametrize("related", [False, True])
def test_times_around_midnight_are_filled_near_midnight(fill, related):
    rng = np.random.default_rng(0)
    minutes = rng.integers(-60, 61, 400)
    times = [dt.time(*divmod(int(minute) % 1440, 60)) for minute in minutes]
    table, _ = hidden(pd.DataFrame({"t": times, "x": related * minutes + rng.random(400)}), "t")
    filled = np.array([(60 * t.hour + t.minute + 720) % 1440 - 720 for t in fill(table)["t"]])
    assert abs(filled).max() <= 60
    assert not related or abs(filled - minutes).max() <= 3


def test_postcodes_are_filled_with_ones_that_exist():
    rng = np.random.default_rng(0)
    codes, town = (
        rng.choice(np.arange(10_000, 99_999), 40, replace=False),
        rng.integers(40, size=900),
    )
    table = pd.DataFrame({"town": town.astype(str), "code": pd.array(codes[town])})
    table, _ = hidden(table.assign(x=rng.normal(size=900)), "code")
    assert guess(table)["code"].isin(codes).all()
    assert (svmimpute.impute(table)["code"] == codes[town]).all()


@both_ways
@pytest.mark.parametrize(
    ("code", "count"), [(999_999, 2), (-999, 3), (999, 40), (-1, 30), (32_767, 10), (9999.9, 1)]
)
@pytest.mark.parametrize("column", ["x", "y"])
def test_a_code_for_a_missing_value_is_named_and_changes_no_fill(fill, code, count, column):
    rng = np.random.default_rng(0)
    x = rng.uniform(25, 45, 500)
    truth = pd.DataFrame({"x": x, "y": x + rng.normal(size=500)})
    table, rows = hidden(truth, "y")
    coded = np.flatnonzero(~rows)[:count]
    table.loc[coded, column] = code
    with pytest.warns(UserWarning, match=rf"{code} in '{column}' \({count} cell.*missing_values="):
        filled = fill(table)
    assert (filled.loc[coded, column] == code).all()
    assert np.sqrt(np.mean((filled["y"] - truth["y"])[rows] ** 2)) < (1.2 if fill is guess else 1.8)


def test_a_date_that_stands_for_never_is_named():
    days = np.datetime64("2020-01-01", "s") + np.arange(200) * np.timedelta64(1, "D")
    days[:20], days[100] = np.datetime64("9999-12-31"), np.datetime64("NaT", "s")
    with pytest.warns(UserWarning, match="9999-12-31 in 'until'"):
        imputer = svmimpute.SVMImputer(**MODELS_ONLY)
        filled = imputer.fit_transform(pd.DataFrame({"until": days, "x": np.arange(200)}))
    assert filled["until"][100] == pd.Timestamp("2020-04-10")
    assert imputer.report_["until"].missing_codes == ("9999-12-31",)


@pytest.mark.parametrize(
    "values",
    [
        lambda rng, high: rng.normal(20, 2, 500) + 1000 * high,
        lambda rng, high: ~high * rng.normal(1000, 10, 500),
        lambda rng, high: np.where(high, 999.0, rng.choice([199, 499], 500)),
        lambda rng, high: np.where(high, 99, rng.integers(0, 99, 500)),
        lambda rng, high: np.where(high, -1, rng.integers(0, 40, 500)),
    ],
    ids=["two peaks", "zeros", "prices", "top code", "basements"],
)
def test_a_real_peak_is_no_code(values):
    rng = np.random.default_rng(0)
    high = rng.random(500) < 0.1
    truth = pd.DataFrame({"high": high, "y": values(rng, high)})
    table, rows = hidden(truth, "y")
    with warnings.catch_warnings(action="error"):
        filled = guess(table)
    assert abs(filled["y"] - truth["y"])[rows & high].mean() < 0.1 * np.ptp(truth["y"])


def test_one_huge_firm_is_filled_like_the_largest_and_is_named():
    rng = np.random.default_rng(0)
    staff = np.append(rng.poisson(20, 400), 5000)
    payroll = np.append(40 * staff[:-1] + rng.normal(0, 10, 400), np.nan)
    imputer = svmimpute.SVMImputer(**MODELS_ONLY)
    filled = imputer.fit_transform(pd.DataFrame({"staff": staff, "payroll": payroll}))
    assert filled["payroll"][400] > 0.95 * np.nanmax(payroll)
    assert imputer.report_["staff"].far_rows == (400,)
    assert "row 400" in " ".join(str(imputer.report_).split())


@pytest.mark.parametrize("numbers", [np.arange(1001, 1301), 10**8 + np.arange(300) * 2_345_677])
def test_record_numbers_are_filled_with_a_warning(numbers):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": pd.array(rng.permutation(numbers)), "x": rng.normal(size=300)})
    table.loc[:4, "id"] = None
    with pytest.warns(UserWarning, match="'id' are all different"):
        assert guess(table)["id"].notna().all()


@pytest.mark.parametrize(
    ("dtype", "bounds", "expected"),
    [
        ("float64", (5, 6), 5),
        ("float64", (None, -2.5), -2.5),
        ("float64", (-1, 1), 0),
        ("Int64", (4.5, 6), 5),
        ("object", (5, 6), 5),
        ("datetime64[s]", ("2020-01-31", None), pd.Timestamp("2020-01-31")),
    ],
)
def test_a_kept_empty_column_is_filled_within_its_bounds(dtype, bounds, expected, tmp_path):
    table = pd.DataFrame({"x": [1.0, 2.0, 3.0], "empty": pd.Series([None] * 3, dtype=dtype)})
    imputer = svmimpute.SVMImputer(keep_empty_features=True, bounds={"empty": bounds})
    with pytest.warns(UserWarning, match="no observed value"):
        imputer.fit(table).save(tmp_path / "model")
    for each in (imputer, svmimpute.load(tmp_path / "model")):
        assert each.transform(table)["empty"].tolist() == [expected] * 3


@pytest.mark.parametrize("overlap", [0, 1])
def test_columns_that_never_meet_are_named_in_the_report(overlap):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 3)), columns=["a", "b", "c"])
    table.loc[:599, "a"], table.loc[600 + overlap :, "b"] = np.nan, np.nan
    for report in (svmimpute.SVMImputer().fit(table).report_, svmimpute.draw(table, 1).report):
        assert [report[name].never_with for name in "abc"] == (
            [(), (), ()] if overlap else [("b",), ("a",), ()]
        )
        assert ("relation is not known" in " ".join(str(report).split())) != overlap
