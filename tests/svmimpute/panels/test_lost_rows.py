"""Rows that lack their group or their time."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from svmimpute import SVMImputer, draw, impute
from svmimpute._panels import placing

KEYS = {"groups": "unit", "time": "time"}


def one_draw(table, **keys):
    return draw(table, 1, max_iter=1, **keys)[0]


@pytest.mark.parametrize("fill", [impute, one_draw])
@pytest.mark.parametrize("shuffled", [False, True])
def test_lost_rows_return_to_the_places_that_are_free(panel, holed, fill, shuffled):
    holed.loc[[5, 150, 222], "unit"] = None
    holed.loc[[47, 111, 300], "time"] = np.nan
    filled = fill(holed.sample(frac=1, random_state=0) if shuffled else holed, **KEYS).sort_index()
    assert_frame_equal(filled[["unit", "time"]], panel[["unit", "time"]], check_dtype=False)
    assert np.sqrt(np.mean((filled["y"] - panel["y"])[holed["y"].isna()] ** 2)) < 1


def test_the_values_tell_which_of_many_free_places_is_a_rows(panel, rng):
    holed = panel.mask(rng.random(panel.shape) < [0.2, 0, 0, 0, 0]).sample(frac=1, random_state=0)
    filled = impute(holed, **KEYS).sort_index()
    assert (filled["unit"] == panel["unit"])[holed["unit"].isna()].mean() > 0.9
    assert not filled.duplicated(["unit", "time"]).any()


@pytest.mark.parametrize("long", [False, True])
def test_a_sorted_series_gets_its_skipped_times_in_order(rng, long, monkeypatch):
    monkeypatch.setattr(placing, "_MOST_OFFERS", 10 if long else 100_000)
    table = pd.DataFrame({"at": pd.date_range("2020", periods=300, freq="h"), "y": rng.random(300)})
    lost = table.index.isin([7, 8, 9, 120, 250])
    assert_frame_equal(impute(table.assign(at=table["at"].mask(lost)), time="at"), table)


@pytest.mark.parametrize("fill", [impute, one_draw])
def test_a_pupil_joins_a_class_whose_constants_stay_constant(schools, rng, fill):
    holes = rng.random(schools.shape) < [0.1, 0.1, 0, 0.1, 0.3, 0.3]
    filled = fill(schools.mask(holes).sample(frac=1, random_state=0), groups=["school", "class"])
    assert (filled.groupby("school")["faith"].nunique() == 1).all()
    assert (filled.groupby(["school", "class"])["teacher_age"].nunique() == 1).all()


def test_a_new_row_finds_its_unit_among_the_fitted_ones(panel):
    panel = panel.assign(y=panel["y"] + 50 * (panel.index // 20))
    imputer = SVMImputer(**KEYS).fit(panel[panel["time"] < 2019])
    last = panel[panel["time"] == 2019]
    filled = imputer.transform(last.assign(unit=last["unit"].mask(last.index % 3 == 0)))
    assert (filled["unit"] == last["unit"]).all()


def test_a_new_row_finds_its_unit_among_those_that_only_its_batch_has(panel):
    panel = panel.assign(y=panel["y"] + 50 * (panel.index // 20))
    old, new = panel[panel["unit"] < "u20"], panel[panel["unit"] >= "u20"]
    lost = new.assign(
        unit=new["unit"].mask(new.index % 13 == 0), y=new["y"].mask(new.index % 26 == 0)
    )
    filled = SVMImputer(**KEYS).fit(old).transform(lost)
    assert (filled["unit"] == new["unit"]).all() and (filled["y"] - new["y"]).abs().max() < 10


def test_a_new_row_finds_its_month_among_those_that_only_its_batch_has(panel):
    panel = panel.assign(y=panel["y"] + 10 * (panel["time"] - 2000))
    panel = panel.assign(time=panel["time"].astype(str) + "-06")
    old, new = panel[panel["time"] < "2010"], panel[panel["time"] > "2010"]
    lost = new.mask((new["time"] == "2015-06") & (new["unit"] < "u03"), new[["unit", "x"]])
    filled = SVMImputer(**KEYS).fit(old).transform(lost)
    assert (filled["time"] == new["time"]).all() and (filled["y"] - new["y"]).abs().max() < 10
