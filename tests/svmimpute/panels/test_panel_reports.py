"""What the report and `evaluate` say of a table with groups or time."""

import re

import numpy as np
import pandas as pd
import pytest

import svmimpute
from svmimpute import SVMImputer, draw, evaluate

KEYS = {"groups": "unit", "time": "time"}


def suggested(table):
    report = SVMImputer(strategy="mean_mode").fit(table).report_
    groups = [name for name in report if report[name].looks_like_groups]
    time = [name for name in report if report[name].looks_like_time]
    assert ("groups=" in str(report), "time=" in str(report)) == (bool(groups), bool(time))
    return groups, time


def test_a_series_is_compared_with_interpolation_and_both_errors_are_near_the_real(panel, holed):
    imputer = SVMImputer(**KEYS)
    filled, column = imputer.fit_transform(holed), imputer.report_["y"]
    line = holed.groupby("unit")["y"].transform(lambda s: s.interpolate(limit_direction="both"))
    real = [np.std((f - panel["y"])[holed["y"].isna()]) for f in (filled["y"], line)]
    assert column.baseline == "interpolation"
    assert [column.error, column.baseline_error] == pytest.approx(real, rel=0.2)
    assert re.search(r"\ny .* interpolation +\d\d% lower", str(imputer.report_))


def test_a_column_that_only_its_group_explains_is_no_better_than_the_groups_mean(rng):
    school = np.arange(1500) // 50
    y = 3 * rng.normal(size=30)[school] + rng.normal(size=1500)
    table = pd.DataFrame({"school": school, "y": np.where(rng.random(1500) < 0.2, np.nan, y)})
    report = SVMImputer(groups="school").fit(table).report_
    assert report["y"].baseline == "group mean" and report["y"].no_better
    assert "the group mean" in str(report).partition("Take care")[2]


def test_the_charts_show_a_units_own_values_and_fills(holed):
    pytest.importorskip("matplotlib").use("Agg")
    imputer = SVMImputer(**KEYS)
    filled = imputer.fit_transform(holed.sample(frac=1, random_state=0)).sort_index()
    charts = imputer.report_.plot_series(["y"]).axes
    units = [re.search(r"u\d\d", axes.get_title())[0] for axes in charts]
    holes = holed["y"].isna().groupby(holed["unit"]).sum()
    assert len(set(units)) == 3 and holes[units].max() == holes.max()
    for axes, unit in zip(charts, units, strict=True):
        y = filled["y"][filled["unit"] == unit]
        assert axes.lines[0].get_ydata() == pytest.approx((y - y.min()) / np.ptp(y))
        assert len(axes.collections[1].get_offsets()) == holes[unit]
        assert [label.get_text() for label in axes.get_xticklabels()] == ["2000", "2019"]


def test_the_page_keeps_labels_as_text_and_survives_saving(holed, tmp_path):
    holed = holed.assign(unit="<b>" + holed["unit"])
    imputer = SVMImputer(**KEYS).fit(holed)
    imputer.save(tmp_path / "model")
    assert svmimpute.load(tmp_path / "model").report_.to_html() == imputer.report_.to_html()
    for report in (imputer.report_, draw(holed, 2, max_iter=1, **KEYS).report):
        page = report.to_html()
        assert page.count('class="dots filled"') == 9 and "&lt;b&gt;u" in page and "<b>" not in page


def test_a_plain_panel_series_or_cluster_is_pointed_out(holed, schools, rng):
    assert suggested(holed.sample(frac=1, random_state=0)) == (["unit"], ["time"])
    assert suggested(holed.set_axis(list("abcde"), axis=1)) == (["a"], ["b"])
    pupils = schools[["school", "x", "score"]].mask(rng.random((960, 3)) < [0, 0, 0.2])
    assert suggested(pupils) == (["school"], [])
    days = pd.date_range("2020-01-01", periods=300)
    level = pd.Series(rng.normal(size=300).cumsum()).mask(rng.random(300) < 0.2)
    assert suggested(pd.DataFrame({"when": days, "level": level})) == ([], ["when"])
    assert suggested(pd.DataFrame({"date": days.astype(str), "level": level})) == ([], ["date"])


def test_nothing_is_suggested_where_neighbours_say_nothing_or_are_already_used(holed, rng):
    shuffled = {name: rng.permutation(holed[name]) for name in ("x", "y", "state")}
    assert suggested(holed.assign(**shuffled)) == ([], [])
    assert "time=" not in str(SVMImputer(**KEYS).fit(holed).report_)


@pytest.mark.parametrize("holes", ["runs", "units"])
def test_evaluate_hides_cells_as_the_real_holes_lie(rng, holes):
    unit, time = np.divmod(np.arange(6000), 60)
    y = rng.normal(size=(100, 60)).cumsum(axis=1).ravel()
    length = {"runs": 15, "units": 60}[holes]
    lacking = (rng.random(6000 // length) < 0.2).repeat(length)
    table = pd.DataFrame({"unit": unit, "time": time, "y": np.where(lacking, np.nan, y)})
    result = evaluate(table, draws=False, hide=0.1, repeats=3, **KEYS)
    real = np.sqrt(np.mean((svmimpute.impute(table, **KEYS)["y"] - y)[lacking] ** 2))
    assert list(result.summary) == ["svmimpute", "interpolation", "baseline"]
    # Cells hidden singly would give 0.75, where the real errors are about 3 and 5.
    assert result["y", "svmimpute"].error == pytest.approx(real, rel=0.3)
