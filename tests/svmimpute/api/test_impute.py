"""Tables as people have them, filled end to end."""

import inspect
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import svmimpute


def test_holes_are_filled_and_nothing_else_changes(fill, table, truth, assert_well_filled):
    before = table.copy()
    filled = fill(table)
    assert_frame_equal(table, before)
    assert_frame_equal(filled.mask(table.isna()), table, check_exact=True)
    assert_well_filled(filled["y"])
    assert (filled["side"] != truth["side"]).sum() <= 2


def test_every_kind_of_table_gets_the_same_fills(fill, table):
    expected = fill(table).to_numpy().tolist()
    arrow = pa.Table.from_pandas(table)
    from_arrow, from_polars = fill(arrow), fill(pl.from_arrow(arrow))
    assert from_arrow.schema == arrow.schema
    assert [list(row.values()) for row in from_arrow.to_pylist()] == expected
    assert [list(row) for row in from_polars.rows()] == expected
    assert fill(table.to_numpy()).tolist() == expected
    masked = np.ma.array(table.fillna({"y": 1e9, "side": "?"}).to_numpy(), mask=table.isna())
    assert fill(masked).tolist() == expected


def test_types_are_kept_and_only_integers_are_rounded(fill, truth):
    x = truth["x"]
    whole = (100 * x).round()
    levels = pd.CategoricalDtype(["low", "never", "high"], ordered=True)
    full = pd.DataFrame(
        {
            "integer": whole.astype("Int16"),
            "whole_float": whole,
            "single": x.astype("float32"),
            "boolean": (x > 0).astype("boolean"),
            "string": truth["side"].astype("string"),
            "ordered": pd.Series(np.where(x > 1, "high", "low"), dtype=levels),
        }
    )
    table = full.mask(np.random.default_rng(1).random(full.shape) < 0.1)
    filled = fill(table, find_rules=False)  # or each would be deduced from its twin
    assert_series_equal(filled.dtypes, full.dtypes)
    assert filled.notna().all(axis=None)
    assert (filled["whole_float"] % 1 != 0).any()
    assert (filled["integer"] - whole).abs().mean() < 2
    assert (filled.iloc[:, 3:] != full.iloc[:, 3:]).sum().sum() <= 4


@pytest.mark.parametrize(
    "as_time",
    [
        lambda days: (pd.Timestamp("2020-01-01") + days).dt.date,
        lambda days: pd.Timestamp("2020-01-01 12:00", tz="America/Lima") + days,
        lambda days: days,
    ],
)
def test_times_are_inputs_and_are_filled(fill, table, truth, as_time, assert_well_filled):
    times = as_time(pd.to_timedelta((100 * truth["x"]).round(), unit="D"))
    assert_well_filled(fill(pd.DataFrame({"time": times, "y": table["y"]}))["y"])

    filled = fill(pd.DataFrame({"time": times.mask(table["y"].isna()), "x": truth["x"]}))["time"]
    assert filled.dtype == times.dtype and type(filled[0]) is type(times[0])
    misses = pd.to_timedelta(filled - times) / pd.Timedelta(days=1)
    assert misses.abs().max() < 20 and (misses % 1 == 0).all()


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.random.default_rng(0).permutation(200), name="id"),
        pd.Index(["a", "b"] * 100),
        pd.MultiIndex.from_product([range(20), list("abcdefghij")], names=["home", "person"]),
    ],
)
@pytest.mark.parametrize(
    "names", [[3, 0, 2, 1], ["a.b", "^c$", "", "d e/f"], [1, "1", 2.5, (0, 1)], [0.5, np.nan, 1, 2]]
)
def test_index_names_and_order_are_kept(fill, table, index, names):
    def relabelled(frame):
        return frame.set_axis(index).set_axis(pd.Index(names, name="field"), axis=1)

    assert_frame_equal(fill(relabelled(table)), relabelled(fill(table)), check_exact=True)


def test_repeated_names_are_refused(fill):
    names = ["a", "b", "a", "c", "c"]
    for table in (pd.DataFrame(np.ones((3, 5)), columns=names), pa.table([[1]] * 5, names=names)):
        with pytest.raises(ValueError, match="repeated: 'a', 'c'"):
            fill(table)


def test_an_identifier_passes_through_unused(fill, imputer, table):
    ids = pd.Series([f"id{i}" for i in range(200)]).mask(table.index < 3)
    with pytest.warns(UserWarning, match=r"'id' \(3 empty\) looks like an identifier"):
        filled = fill(table.assign(id=ids))
    assert_frame_equal(filled, fill(table).assign(id=ids), check_exact=True)

    report = imputer().fit(table.assign(id=ids.fillna("x"))).report_  # no holes, so no warning
    assert "most of its values occur once" in report["id"].skipped
    assert fill(table.assign(id=ids), categorical=["id"])["id"].isin(ids.dropna()).all()
    assert fill(table.assign(id=ids)[:49])["id"].notna().all()


def test_thousands_of_levels_do_not_cost_rows_times_levels(fill):
    rng = np.random.default_rng(0)
    n_rows, n_levels = 12_000, 3_000
    codes = np.append(rng.integers(n_levels, size=n_rows - 1), n_levels)  # the last is seen once
    y = rng.normal(size=n_levels + 1)[codes]
    table = pd.DataFrame({"shop": [f"s{code}" for code in codes], "y": y})
    table.loc[:49, "shop"], table.loc[50:99, "y"] = None, np.nan
    tracemalloc.start()
    try:
        filled = fill(table)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert filled["shop"].isin(table["shop"].dropna()).all()
    assert np.std((filled["y"] - y)[50:100]) < 0.7  # the mean is off by 1
    assert peak < 4 * n_rows * n_levels / 2


@pytest.mark.parametrize("nothing", [np.nan, None, pd.NaT])
def test_a_column_with_no_value_is_named_and_kept(fill, table, nothing):
    table.insert(0, "blank", nothing)
    with pytest.warns(UserWarning, match="'blank' .* no observed value") as caught:
        filled = fill(table, bounds={"y": (table["y"].min(), None)})
    assert [warning.filename for warning in caught] == [__file__]
    expected = fill(table.drop(columns="blank"), bounds={"y": (table["y"].min(), None)})
    assert_frame_equal(filled.drop(columns="blank"), expected, check_exact=True)
    assert_series_equal(filled["blank"], table["blank"])


def test_a_table_with_no_value_comes_back_as_it_is(fill):
    with pytest.warns(UserWarning, match="no observed value"):
        assert np.isnan(fill(np.full((3, 2), np.nan))).all()


def test_constant_and_collinear_columns(fill, table, assert_well_filled):
    constants = {
        "number": 0.1,
        "text": "same",
        "huge": 2**60 + 1,
        "day": pd.Timestamp("2020-05-05"),
    }
    full = table.assign(**constants, twin=table["x"], sum=table["x"] - 3 * table["noise"])
    full = full.astype({"huge": "Int64"})
    holed = full.copy()
    holed.loc[5::9, list(constants)] = None
    filled = fill(holed)
    assert_frame_equal(filled[list(constants)], full[list(constants)], check_exact=True)
    assert_well_filled(filled["y"])


@pytest.mark.parametrize("strategy", ["auto", "complete_rows", "mean_mode", "drop_columns"])
@pytest.mark.parametrize("shape", [(2, 1), (3, 1), (3, 2), (60, 1), (60, 2), (5, 40)])
def test_the_smallest_tables_are_filled(fill, shape, strategy):
    table = np.random.default_rng(0).normal(10, 1, size=shape)
    table[0, 0] = np.nan
    assert 6 < fill(table, strategy=strategy)[0, 0] < 14


def test_the_report_says_when_the_mean_or_mode_was_used(imputer):
    table = pd.DataFrame({"x": np.arange(30.0), "y": np.nan, "c": None})
    table.loc[:1, "y"], table.loc[:2, "c"] = [1.0, 3.0], ["a", "b", "a"]
    fitted = imputer()
    filled = fitted.fit_transform(table)
    np.testing.assert_allclose(filled["y"][2:], 2.0)
    assert (filled["c"][3:] == "a").all()
    assert "Filled with the mean" in str(fitted.report_)
    assert "Filled with the mode" in str(fitted.report_)


def test_a_table_without_holes_gives_an_equal_copy(fill, truth):
    assert_frame_equal(fill(truth), truth, check_exact=True)
    array = truth[["x", "y"]].to_numpy()
    filled = fill(array)
    np.testing.assert_array_equal(filled, array)
    assert not np.shares_memory(filled, array)


def test_a_row_with_no_value_is_filled_from_the_marginals(fill, table):
    table["common"] = np.where(table["x"] > 1.2, "rare", "usual")
    table.loc[0] = None
    row, numbers = fill(table).loc[0], table[["x", "y", "noise"]]
    assert row["common"] == "usual" and row["side"] in ("left", "right")
    assert ((row[numbers.columns] - numbers.mean()).abs() < 0.6 * numbers.std()).all()


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_infinity_is_refused_with_its_place(fill, imputer, table, infinity):
    fitted = imputer().fit(table)
    table.loc[17, "noise"] = infinity
    for refuse in (fill, fitted.transform):
        for kind in (table, table.astype(object), pl.from_pandas(table)):
            with pytest.raises(ValueError, match=f"'noise' holds {infinity} in row 17"):
                refuse(kind)
    assert np.isfinite(fill(table, missing_values=infinity)["noise"]).all()


def test_a_word_among_numbers_is_not_taken_for_a_category(fill, table):
    table = table.astype({"y": object})
    table.loc[5, "y"] = "refused"
    with pytest.raises(ValueError, match=r"'y' holds numbers, but also 'refused' in row 5"):
        fill(table)
    assert isinstance(fill(table, missing_values="refused")["y"][5], float)


@pytest.mark.parametrize("column", ["x", "y"])
@pytest.mark.parametrize("wild", [1e9, -1e300])
def test_one_wild_value_barely_moves_the_other_fills(fill, table, column, wild):
    usual = fill(table)["y"][::8]
    table.loc[1, column] = wild
    filled = fill(table)
    assert filled[column][1] == wild
    assert (filled["y"][::8] - usual).abs().mean() < 0.05 * table["y"][2:].std()


@pytest.mark.parametrize("scale", [1e300, 1e-300])
def test_the_scale_of_numbers_does_not_matter(imputer, table, scale, assert_well_filled):
    scaled, fitted = table.assign(x=table["x"] * scale, y=table["y"] * scale), imputer()
    filled = fitted.fit_transform(scaled)
    assert_frame_equal(filled.mask(scaled.isna()), scaled, check_exact=True)
    assert_well_filled(filled["y"] / scale)
    assert fitted.report_["y"].relative_error < 0.5


def test_integers_too_large_for_a_float_stay_exact(fill, truth):
    big = pd.Series(2**62 + (50 * truth["x"]).astype(int), dtype="Int64")
    table = pd.DataFrame({"big": big, "x": truth["x"]})
    table.loc[::8, "big"] = pd.NA
    misses = fill(table)["big"] - big
    assert (misses[table["big"].notna()] == 0).all() and misses.abs().max() < 10


def test_two_runs_agree_whatever_the_threads(table):
    first = svmimpute.impute(table)
    for n_jobs in (1, 3):
        assert_frame_equal(svmimpute.impute(table, n_jobs=n_jobs), first, check_exact=True)


def test_draws_agree_whatever_the_threads(table):
    one, two = (svmimpute.draw(table, m=2, n_jobs=n_jobs) for n_jobs in (1, 2))
    for first, second in zip(one, two, strict=True):
        assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize(
    "option", [{"strategy": "best"}, {"effort": 3}, {"n_jobs": 0}, {"C": -1}, {"random_state": "a"}]
)
def test_a_bad_option_is_refused_even_if_there_is_nothing_to_fill(truth, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        svmimpute.impute(truth, **option)


def test_the_function_and_the_transformer_take_the_same_options():
    function = set(inspect.signature(svmimpute.impute).parameters) - {"table"}
    for_later_rows = {"keep_empty_features", "skip_complete"}
    assert set(svmimpute.SVMImputer().get_params()) == function | for_later_rows


def test_every_public_name_loads():
    for name in svmimpute.__all__:
        assert getattr(svmimpute, name).__name__ == name
    assert not hasattr(svmimpute, "nothing")
