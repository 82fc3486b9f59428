"""An imputer that is fitted once and then given new rows, perhaps inside scikit-learn."""

import tracemalloc

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import svmimpute


def error_in_x_squared(fitted):
    x = np.linspace(-1.8, 1.8, 30)
    return np.abs(fitted.transform(np.column_stack([x, x * np.nan]))[:, 1] - x**2).max()


@pytest.fixture
def parabola():
    x = np.random.default_rng(0).uniform(-2, 2, 300)
    return np.column_stack([x, x**2])


def test_a_column_that_was_complete_gets_a_real_model(imputer, parabola):
    assert error_in_x_squared(imputer(find_rules=False).fit(parabola)) < 0.3


def test_with_skip_complete_it_gets_a_linear_guess_and_a_warning(imputer, parabola):
    fitted = imputer(skip_complete=True, find_rules=False).fit(parabola)
    with pytest.warns(UserWarning, match="holes in 1 get only a linear guess") as caught:
        assert error_in_x_squared(fitted) > 1
    assert caught[0].filename == __file__


def test_the_flags_are_those_of_the_columns_that_had_holes(imputer, table):
    names = imputer(add_indicator=True).fit(table).get_feature_names_out()
    assert list(names[4:]) == ["missingindicator_y", "missingindicator_side"]


@pytest.mark.parametrize("make", [pd.DataFrame, pa.table, pl.from_pandas])
def test_a_few_rows_are_filled_as_they_are_in_a_long_batch(imputer, table, make):
    table = table.assign(
        count=np.arange(len(table)) % 7 - 1,
        far=2**60 + np.arange(len(table)),
        code=np.arange(len(table)) % 3 * 10,
        flag=table["x"] > 0,
    )
    fitted = imputer(missing_values={"count": -1}, categorical=["code"]).fit(table)
    new = table[:60].assign(code=table["code"].replace(20, 30), side=table["side"].str.upper())
    new = pd.concat([new, table[:60]], ignore_index=True)

    def filled(rows):
        result = fitted.transform(make(rows))
        return result if make is pd.DataFrame else result.to_pandas()

    parts = [filled(new[start : start + 3]) for start in range(0, len(new), 3)]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), filled(new), atol=1e-4)


def test_a_single_row_is_checked_as_a_batch_is(imputer, table):
    fitted = imputer().fit(table)
    with pytest.raises(ValueError, match="'x' holds inf"):
        fitted.transform(table[:1].assign(x=np.inf))
    with pytest.raises(ValueError, match="'x' was of the kind 'number'"):
        fitted.transform(table[:1].assign(x="high"))


def wide(n_columns):
    rng = np.random.default_rng(0)
    loadings = rng.choice([-1.0, 1.0], size=(2, n_columns))
    return rng.normal(size=(60, 2)) @ loadings + rng.normal(0, 0.1, (60, n_columns))


def test_a_very_wide_table_skips_its_complete_columns_and_is_still_filled_well(imputer, tmp_path):
    truth = wide(600)
    holed = truth.copy()
    holed[::10, 0] = holed[50:, 1] = np.nan
    imputer().fit(holed[:50]).save(tmp_path / "model")
    with pytest.warns(UserWarning, match="holes in 1 get only a linear guess"):
        served = svmimpute.load(tmp_path / "model").transform(holed[50:])
    for filled in (served, svmimpute.draw(holed, 1)[0][50:]):
        misses = (filled - truth[50:])[np.isnan(holed[50:])]
        assert np.sqrt(np.mean(misses**2)) < 0.3 * truth.std()


def test_memory_grows_with_the_columns_and_not_with_their_square(fill):
    peaks = []
    for n_columns in (20, 520, 1560):
        table = wide(n_columns)[:20]
        table[0, 0] = np.nan
        tracemalloc.start()
        fill(table)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 4 * peaks[1]


def test_support_vectors_are_saved_in_about_a_byte_each_and_exactly(imputer, tmp_path):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(900, 20))
    table[:, 0] = np.sin(table[:, 1:].sum(axis=1) / 3)
    fitted = imputer(columns=[0]).fit(table)
    fitted.save(tmp_path / "model")
    with np.load(tmp_path / "model") as parts:
        largest = max((parts[name] for name in parts if "arrays" in name), key=np.size)
    assert largest.shape[0] > 300 and largest.itemsize == 1
    table[:, 0] = np.nan
    loaded = svmimpute.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(table), fitted.transform(table))


@pytest.mark.parametrize("make", [pa.table, pl.from_pandas])
def test_set_output_turns_other_frames_into_pandas_with_their_types(imputer, table, make):
    filled = imputer().set_output(transform="pandas").fit_transform(make(table))
    pd.testing.assert_frame_equal(filled, imputer().fit_transform(table), check_dtype=False)
    assert filled["y"].dtype == float


def test_flags_beside_numbered_columns_pass_through_a_pipeline(imputer, table):
    numbered = pd.DataFrame(table[["x", "y"]].to_numpy())
    pipeline = make_pipeline(imputer(add_indicator=True), Ridge()).fit(numbered, table["x"])
    assert pipeline.score(numbered, table["x"]) > 0.99
    assert list(imputer(add_indicator=True).fit_transform(numbered))[:2] == [0, 1]


def test_flags_in_a_column_transformer_are_those_of_simple_imputer(imputer, table):
    ours, theirs = (
        ColumnTransformer([("fill", part, ["x", "y"])]).fit(table).transform(table)
        for part in (imputer(add_indicator=True), SimpleImputer(add_indicator=True))
    )
    assert ours.dtype == theirs.dtype
    np.testing.assert_array_equal(ours[:, [0, 2]], theirs[:, [0, 2]])


def test_joblibs_multiprocessing_backend_gives_the_same_fills(table):
    with joblib.parallel_config(backend="multiprocessing"):
        filled = svmimpute.impute(table, n_jobs=2)
    pd.testing.assert_frame_equal(filled, svmimpute.impute(table))
