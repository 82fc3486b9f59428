"""A fitted panel model on later batches, from Python and from the command."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import svmimpute
from svmimpute import SVMImputer
from svmimpute._cli import main
from svmimpute._panels import memory

KEYS = {"groups": "unit", "time": "time"}


@pytest.mark.parametrize("keys", [KEYS, {"groups": "unit"}, {"time": "time"}])
def test_the_fitted_table_is_filled_alike_every_way(holed, keys, tmp_path):
    imputer = SVMImputer(**keys)
    filled = imputer.fit_transform(holed)
    imputer.save(tmp_path / "model")
    assert_frame_equal(svmimpute.load(tmp_path / "model").transform(holed), filled)
    assert_frame_equal(svmimpute.impute(holed, **keys), filled)


@pytest.mark.parametrize("small_memory", [False, True])
def test_a_lone_new_row_carries_on_from_its_units_last(panel, small_memory, monkeypatch):
    if small_memory:
        monkeypatch.setattr(memory, "_MOST_CELLS", 600)
        monkeypatch.setattr(memory, "_CONTEXT_ROWS", 20)
    imputer = SVMImputer(**KEYS).fit(panel[panel["time"] < 2019])
    last = panel[panel["time"] == 2019]
    rows = last.assign(y=np.nan)
    filled = pd.concat([imputer.transform(rows[k : k + 1]) for k in range(len(rows))])
    before = panel.loc[last.index - 1, "y"].to_numpy()
    assert np.std(filled["y"] - last["y"]) < 0.8 * np.std(before - last["y"])


def test_new_units_use_their_own_rows_in_the_batch_and_not_each_others(panel, holed):
    old, new = panel["unit"] < "u22", panel["unit"] >= "u22"
    moved = holed[new].assign(y=holed["y"] + 100 * (panel["unit"] == "u25"))
    filled = SVMImputer(**KEYS).fit(holed[old]).transform(moved)
    errors = (filled["y"] - 100 * (filled["unit"] == "u25") - panel["y"][new])[moved["y"].isna()]
    assert errors.abs().median() < 0.6 and errors.abs().max() < 10


def test_a_new_unit_without_a_value_is_filled_as_well_as_by_a_regression(panel, holed):
    old, new = holed[panel["unit"] < "u20"], panel[panel["unit"] >= "u20"]
    filled = SVMImputer(**KEYS).fit(old).transform(new.assign(y=np.nan))
    line = np.polyval(np.polyfit(*old[["x", "y"]].dropna().T.to_numpy(), 1), new["x"])
    assert np.linalg.norm(filled["y"] - new["y"]) < 1.1 * np.linalg.norm(line - new["y"])


def test_a_new_pupil_gets_what_is_known_of_the_school(schools):
    imputer = SVMImputer(groups=["school", "class"]).fit(schools[schools.index % 8 > 0])
    new = schools[::8]
    filled = imputer.transform(new.assign(score=np.nan, faith=None, teacher_age=np.nan))
    assert_frame_equal(
        filled[["faith", "teacher_age"]], new[["faith", "teacher_age"]], check_dtype=False
    )
    assert np.std(filled["score"] - new["score"]) < 0.85


def test_the_command_fills_as_python_does(holed, tmp_path):
    source, model, out = (str(tmp_path / name) for name in ("in.csv", "model", "out.csv"))
    holed = holed.round(3).assign(time=pd.to_datetime(holed["time"].astype(str)))
    holed.to_csv(source, index=False)
    expected, flags = svmimpute.impute(holed, **KEYS), ["--groups", "Unit", "--time", "time", "-q"]
    assert main(["fit", source, "-o", model, *flags]) == 0
    for more in (flags, ["--model", model, "-q"]):
        assert main(["fill", source, "-o", out, *more]) == 0
        assert pd.read_csv(out)["y"].to_numpy() == pytest.approx(expected["y"], abs=1e-3)


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_new_units_are_not_filled_by_a_model_that_knows_only_the_fitted_ones(seed):
    rng = np.random.default_rng(seed)
    unit, time = np.divmod(np.arange(3000), 6)
    y = rng.normal(0, 10, 500)[unit] + rng.normal(0, 1, 3000)
    table = pd.DataFrame(
        {"unit": unit, "time": time, "y": np.where(rng.random(3000) < 0.15, np.nan, y)}
    )
    few = table[table["unit"].isin(rng.choice(500, 33, replace=False))]
    filled = SVMImputer(**KEYS, effort="fast").fit(few).transform(table)
    by_means = table.groupby("unit")["y"].transform("mean")
    ours, theirs = ((fills - y)[table["y"].isna()].std() for fills in (filled["y"], by_means))
    assert ours < 1.05 * theirs


@pytest.mark.parametrize("seed", range(3))
def test_later_times_are_not_filled_by_a_model_that_knows_only_the_fitted_ones(seed):
    rng = np.random.default_rng(seed)
    time, x = np.arange(1200), rng.uniform(-2, 2, 1200)
    y = 3 * np.sin(time / 150) + 2 * np.cos(3 * x) + rng.normal(0, 0.3, 1200)
    table = pd.DataFrame({"time": time, "x": x, "y": np.where(rng.random(1200) < 0.15, np.nan, y)})
    later = table[600:]
    filled = SVMImputer(time="time").fit(table[:600]).transform(later)
    lines = later["y"].interpolate(limit_direction="both")
    ours, theirs = ((fills - y[600:])[later["y"].isna()].std() for fills in (filled["y"], lines))
    assert ours < 0.75 * theirs


@pytest.fixture
def visits():
    """Sixty people, each with a postcode, who are seen on a Monday in each of ten springs."""
    rng = np.random.default_rng(0)
    unit, year = np.divmod(np.arange(600), 10)
    spring = np.busday_offset(
        (year + 40).astype("M8[Y]"), rng.integers(9, 25, 600), "forward", "Mon"
    )
    code = rng.integers(10_000, 99_999, 30)[unit // 2]
    whole = pd.DataFrame(
        {"unit": unit, "time": year, "seen": spring.astype("M8[s]"), "code": pd.array(code)}
    )
    return whole, whole.mask((rng.random(whole.shape) < 0.2) & [False, False, True, True])


def test_dates_of_later_years_are_not_pulled_back_to_those_that_were_fitted(visits):
    whole, holed = visits
    later = whole["time"] >= 7
    seen = SVMImputer(**KEYS).fit(holed[~later]).transform(holed[later])["seen"]
    assert (seen.dt.year == whole["seen"][later].dt.year).all() and (seen.dt.day_of_week == 0).all()


def test_a_new_unit_keeps_a_code_that_was_not_fitted(visits):
    whole, holed = visits
    filled = SVMImputer(**KEYS).fit(holed[:400]).transform(holed[400:])
    assert (filled["code"] == whole["code"][400:]).all()


@pytest.mark.parametrize("kind", ["string", "category", "polars", "command"])
def test_new_units_hand_on_levels_that_were_not_fitted(kind, tmp_path):
    rng = np.random.default_rng(0)
    unit, time = np.divmod(np.arange(600), 10)
    whole = pd.DataFrame({"unit": unit, "time": time, "town": [f"T{k // 2}" for k in unit]})
    whole["boss"] = whole["town"] + np.where(time < 5, " first", " second")
    holed = whole.mask((rng.random(whole.shape) < 0.2) & [False, False, True, True])
    old, new = holed[:400], holed[400:]
    if kind == "command":
        paths = [str(tmp_path / name) for name in ("old.csv", "new.csv", "model", "out.csv")]
        old.to_csv(paths[0], index=False), new.to_csv(paths[1], index=False)
        assert main(["fit", paths[0], "-o", paths[2], "--groups=unit", "--time=time", "-q"]) == 0
        more = ["--model", paths[2], "--report", str(tmp_path / "report.html"), "-q"]
        assert main(["fill", paths[1], "-o", paths[3], *more]) == 0
        filled = pd.read_csv(paths[3])
    elif kind == "polars":
        filled = (
            SVMImputer(**KEYS).fit(old).transform(pytest.importorskip("polars").from_pandas(new))
        )
    else:
        filled = SVMImputer(**KEYS).fit(old).transform(new.astype({"town": kind, "boss": kind}))
    assert list(filled["town"]) == list(whole["town"][400:])
    assert [boss.split()[0] for boss in filled["boss"]] == list(whole["town"][400:])
    assert np.mean(np.array(list(filled["boss"])) == whole["boss"][400:]) > 0.95
