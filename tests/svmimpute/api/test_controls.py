"""The survey controls, end to end."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import svmimpute


@pytest.fixture(params=["impute", "SVMImputer", "draw"])
def complete(request, fill, imputer):
    """Each way to complete a table: a control means the same in all."""
    return {
        "impute": fill,
        "SVMImputer": lambda table, **controls: imputer(**controls).fit(table).transform(table),
        "draw": lambda table, **controls: svmimpute.draw(table, m=1, n_jobs=1, **controls)[0],
    }[request.param]


def test_an_input_that_is_not_to_be_filled_keeps_its_holes(complete, table, assert_well_filled):
    table.loc[1::8, "x"] = np.nan
    filled = complete(table, columns=["y"])
    assert_frame_equal(filled.drop(columns="y"), table.drop(columns="y"))
    assert_well_filled(filled["y"])


@pytest.mark.parametrize("inputs", [["noise"], {"y": ["noise"]}, {None: "noise", "side": ["x"]}])
def test_a_column_left_out_of_the_inputs_tells_nothing(complete, table, truth, inputs):
    filled = complete(table, inputs=inputs)
    assert (filled["y"] - truth["y"])[::8].std() > 0.9 * truth["y"][::8].std()
    if isinstance(inputs, dict):
        assert (filled["side"] != truth["side"]).sum() <= 3


def test_numeric_codes_are_filled_with_codes(complete, imputer, truth):
    codes = pd.Series(np.select([truth["x"] < -1, truth["x"] < 1], [7.0, 1.0], 4.0))
    table = pd.DataFrame({"x": truth["x"], "region": codes.mask(truth.index % 5 == 0)})
    filled = complete(table, categorical="region")["region"]
    assert filled.dtype == float and set(filled) == {1, 4, 7} and (filled != codes).sum() <= 4
    assert imputer().fit(table).report_["region"].looks_like_codes


@pytest.mark.parametrize(
    "codes",
    [
        [-99, -98.1, "?"],
        {"y": [-99, -98.1], "side": "?"},
        {None: "-99", "y": "-98.1", "side": ["?"]},
    ],
)
def test_missing_codes_are_holes(complete, table, codes):
    table = table.astype({"y": "float32"})
    coded = table.fillna({"y": -99, "side": "?"})
    coded.loc[0, "y"] = np.float32(-98.1)
    assert_frame_equal(complete(coded, missing_values=codes), complete(table), check_exact=True)


def test_a_code_for_one_column_is_a_value_in_another(fill, table):
    table.loc[1, ["x", "noise"]] = -1.0
    filled = fill(table, missing_values={"noise": -1})
    assert filled["x"][1] == -1 and filled["noise"][1] != -1


def test_a_date_can_be_a_code(fill, truth):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta((9 * truth["x"]).round(), unit="D")
    table = pd.DataFrame({"x": truth["x"], "day": days.mask(days.index < 3, "1900-01-01")})
    for code in ("1900-01-01", pd.Timestamp("1900-01-01")):
        assert fill(table, missing_values={"day": code})["day"].min() >= days.min()


def test_heavier_rows_count_for_more(complete):
    rng = np.random.default_rng(0)
    heavy = np.arange(300) % 2 == 0
    table = pd.DataFrame({"x": rng.normal(size=300), "y": heavy + rng.normal(0, 0.05, 300)})
    table.loc[:59, "y"] = np.nan
    weights = np.where(heavy, 19.0, 1.0)
    assert complete(table)["y"][:60].mean() == pytest.approx(0.5, abs=0.2)
    assert complete(table, weights=weights, inputs=list(table))["y"][:60].mean() == pytest.approx(
        0.95, abs=0.12
    )


def test_the_scale_and_the_form_of_weights_do_not_matter(complete, table):
    weights = np.random.default_rng(0).uniform(1000, 9000, len(table))
    expected = complete(table, weights=weights / weights.mean(), inputs=list(table))
    filled = complete(table.assign(w=weights), weights="w", inputs=list(table))
    assert_frame_equal(filled, expected.assign(w=weights), check_exact=True)
    expected = complete(table.assign(w=weights / weights.mean()), weights="w")
    filled = complete(table.assign(w=weights), weights="w")
    assert_frame_equal(filled, expected.assign(w=weights), check_exact=True)


def test_fills_stay_within_bounds(complete, truth):
    wage = truth["x"].clip(0, 1)
    table = pd.DataFrame({"x": truth["x"], "wage": wage.mask(truth.index % 3 == 0)})
    assert complete(table, bounds={"wage": (0, 1)})["wage"].between(0, 1).all()


@pytest.fixture
def wages(truth):
    employed = np.where(truth["x"] > -1, "yes", "no")
    table = pd.DataFrame({"x": truth["x"], "employed": employed, "wage": 10 + truth["y"]})
    table.loc[(employed == "no") | (table.index % 8 == 0), "wage"] = np.nan
    return table


def test_cells_that_are_not_applicable_stay_as_they_are(complete, wages, truth):
    idle = wages["employed"] == "no"
    by_condition = complete(wages, not_applicable={"wage": {"employed": "no"}}, add_indicator=True)
    assert_series_equal(by_condition["wage"].isna(), idle, check_names=False)
    assert (by_condition["missingindicator_wage"] == (wages["wage"].isna() & ~idle)).all()
    assert (by_condition["wage"] - 10 - truth["y"]).abs().max() < 1

    coded = wages.assign(wage=wages["wage"].mask(idle, -1))
    by_code = complete(coded, not_applicable={"wage": -1})
    assert_series_equal(by_code["wage"], by_condition["wage"].fillna(-1), check_exact=True)


def test_rows_can_be_marked_not_applicable(fill, imputer, wages):
    marks = {"wage": wages["employed"] == "no"}
    expected = fill(wages, not_applicable={"wage": {"employed": "no"}})
    assert_frame_equal(fill(wages, not_applicable=marks), expected)
    unsure = marks["wage"].astype("boolean").where(marks["wage"] | (wages.index > 9))
    assert_frame_equal(fill(wages, not_applicable={"wage": unsure}), expected)
    with pytest.raises(ValueError, match="says nothing of new rows"):
        imputer(not_applicable=marks).fit(wages)


@pytest.mark.parametrize("inputs", [None, {"employed": ["noise"]}])
def test_fills_never_break_a_condition(complete, wages, truth, inputs):
    employed = np.where(truth["x"] > 0.8, "yes", "no")  # so that the likeliest guess is "no"
    table = wages.assign(employed=employed, noise=truth["noise"])
    table.loc[employed == "no", "wage"] = np.nan
    table.loc[::4, "employed"] = None
    filled = complete(table, not_applicable={"wage": {"employed": "no"}}, inputs=inputs)
    assert (filled["wage"].isna() == (filled["employed"] == "no")).all()
    if inputs is None:
        assert (filled["employed"] != employed).sum() <= 3


def test_being_not_applicable_is_itself_an_input(fill):
    rng = np.random.default_rng(0)
    idle = rng.random(200) < 0.5
    table = pd.DataFrame({"wage": np.where(idle, -1, rng.normal(9, 1, 200)), "free": 5.0 * idle})
    table.loc[:19, "free"] = np.nan
    filled = fill(table, not_applicable={"wage": -1})
    np.testing.assert_allclose(filled["free"], 5.0 * idle, atol=1)


def test_flags_mark_the_filled_cells(complete, table):
    flags = complete(table, add_indicator=True).iloc[:, 4:]
    assert_frame_equal(flags, table[["y", "side"]].isna().add_prefix("missingindicator_"))


def test_an_array_names_its_columns_by_position(fill, table):
    array = table[["x", "y", "noise"]].to_numpy(copy=True)
    array[1, 2] = np.nan
    filled = fill(array, columns=[1], add_indicator=True)
    assert filled.dtype == float and np.isnan(filled).sum() == 1
    np.testing.assert_array_equal(filled[:, 3], np.isnan(array[:, 1]))


@pytest.mark.parametrize(
    "controls",
    [
        {"columns": ["y", "sied"]},
        {"inputs": "sied"},
        {"inputs": {"sied": ["x"]}},
        {"inputs": {"y": ["sied"]}},
        {"categorical": ["sied"]},
        {"missing_values": {"sied": -99}},
        {"weights": "sied"},
        {"bounds": {"sied": (0, 1)}},
        {"not_applicable": {"sied": -1}},
        {"not_applicable": {"y": {"sied": "left"}}},
    ],
)
def test_a_control_that_names_no_column_is_refused(complete, table, controls):
    message = f"{next(iter(controls))}= names 'sied', which is not a column.*mean 'side'"
    with pytest.raises(ValueError, match=message):
        complete(table, **controls)


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"columns": ["id"]}, "columns= names 'id', which looks like an identifier"),
        ({"columns": ["w"], "weights": "w"}, "both columns= and weights="),
        ({"inputs": ["id"]}, "inputs= names 'id', which looks like an identifier"),
        ({"inputs": {"y": ["x", "y"]}}, "'y' among its own inputs"),
        ({"inputs": {"y": ["x"]}, "columns": ["side"]}, "'y', which is only an input"),
        ({"categorical": ["day"]}, "'day', which holds times"),
        ({"missing_values": {"y": "refused"}}, "'refused' for 'y'.* cannot hold it"),
        ({"missing_values": {"y": [[1, 2]]}}, "flat list"),
        ({"weights": "x"}, "'x' in weights= has -0.9.* row 1"),
        ({"weights": "y"}, "has nan in row 0"),
        ({"weights": "side"}, "must hold numbers"),
        ({"weights": np.zeros(200)}, "only zeros"),
        ({"weights": np.ones(5)}, "each of the 200 rows"),
        ({"bounds": (0, 1)}, "dict by column"),
        ({"bounds": {"y": 0}}, r"must be \(low, high\)"),
        ({"bounds": {"y": (9, -9)}}, "low end, 9, above"),
        ({"bounds": {"y": (0, None)}}, "'y' holds -1.04.* in row 1 .* beyond 0"),
        ({"bounds": {"y": (None, np.nan)}}, "leave the end open"),
        ({"bounds": {"side": (0, 1)}}, "is a category"),
        ({"bounds": {"day": (0, None)}}, "kind 'datetime'"),
        ({"not_applicable": {"y": {"side": "left"}}}, "'y' has no value in row 1 .* but it has"),
        ({"not_applicable": {"y": {"side": "Left"}}}, "holds no such value"),
        ({"not_applicable": {"y": {"y": -1}}}, "depend on itself"),
        ({"not_applicable": {"side": len}}, "takes a value"),
        ({"not_applicable": {"y": None}}, "gives no code"),
        ({"not_applicable": {"y": [True, False]}}, "marks 2 rows"),
        ({"not_applicable": {"y": -1}, "missing_values": -1.0}, "in both"),
        ({"add_indicator": ["y"]}, "True or False"),
        ({"add_indicator": True}, "'missingindicator_y', which the table already has"),
    ],
)
def test_a_control_that_contradicts_the_data_is_refused(fill, table, controls, message):
    table = table.assign(
        id=[f"id{i}" for i in range(200)], w=1.0, day=pd.Timestamp(0), missingindicator_y=0
    )
    with pytest.raises(ValueError, match=message):
        fill(table, **controls)
