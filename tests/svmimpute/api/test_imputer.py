"""SVMImputer as a scikit-learn transformer, and on new rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks

from svmimpute import SVMImputer


@estimator_checks.parametrize_with_checks([SVMImputer(n_jobs=1)])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_scikit_learns_checks_of_names_and_output_pass(imputer, check):
    getattr(estimator_checks, check)("SVMImputer", imputer())


@pytest.mark.filterwarnings("ignore:Skipping features", "ignore:Cannot fill")
@pytest.mark.parametrize("keep_empty_features", [False, True])
@pytest.mark.parametrize("add_indicator", [False, True])
@pytest.mark.parametrize("code", [np.nan, -1])
def test_the_output_is_laid_out_as_simple_imputers(
    imputer, keep_empty_features, add_indicator, code
):
    # Constant columns, so that the mean is the only right fill.
    old = np.array([[code, 2, 3, 4], [code, code, 3, 4], [code, 2, 3, code]], float)
    new = np.array([[7, code, code, 4], [code, 2, 3, 4]], float)
    options = {
        "missing_values": code,
        "add_indicator": add_indicator,
        "keep_empty_features": keep_empty_features,
    }
    ours, theirs = imputer(**options), SimpleImputer(**options)
    np.testing.assert_array_equal(ours.fit_transform(old), theirs.fit_transform(old))
    np.testing.assert_array_equal(ours.transform(new), theirs.transform(new))
    for names in (None, list("abcd")):
        assert list(ours.get_feature_names_out(names)) == list(theirs.get_feature_names_out(names))


def test_dropping_an_empty_column_leaves_settings_with_their_columns(imputer, truth):
    codes = np.where(truth["x"] > 0, 10.0, 20.0)
    array = np.column_stack([np.full(200, np.nan), truth["x"], codes])
    array[:20, 2] = -9
    with pytest.warns(UserWarning, match="0 .* no observed value"):
        filled = imputer(categorical=[2], missing_values={2: -9}).fit_transform(array)
    assert filled.shape == (200, 2) and set(filled[:, 1]) == {10, 20}


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_a_kept_empty_column_takes_a_constant_of_its_type(imputer, convert):
    constants = {
        "Int8": 0,
        "boolean": False,
        "string": "missing_value",
        "category": "missing_value",
    }
    empty = {name: pd.Series([None, None], dtype=name) for name in constants}
    empty["category"] = empty["string"].astype("category")
    with pytest.warns(UserWarning, match="no observed value"):
        filled = imputer(keep_empty_features=True).fit_transform(convert(pd.DataFrame(empty)))
    assert {name: filled[name][1] for name in constants} == constants


def test_a_kept_empty_category_of_numbers_takes_its_first_level(imputer):
    table = pd.DataFrame({"grade": pd.Categorical([None], [3, 5])})
    with pytest.warns(UserWarning, match="no observed value"):
        filled = imputer(keep_empty_features=True).fit_transform(table)["grade"]
    assert filled.dtype == table["grade"].dtype and filled[0] == 3


def test_fitting_then_filling_is_fit_transform_is_impute(fill, imputer, table):
    expected = fill(table)
    assert_frame_equal(imputer().fit_transform(table), expected, check_exact=True)
    assert_frame_equal(imputer().fit(table).transform(table), expected, atol=1e-4)


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_the_seed_can_come_from_a_generator(imputer, table, generator):
    first, again, other = (
        imputer(random_state=generator(seed)).fit_transform(table) for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


def test_sample_weight_is_the_weights_control_without_its_input(fill, imputer, table):
    weights = np.arange(1.0, 201)
    filled = imputer().fit_transform(table, sample_weight=weights)
    assert_frame_equal(filled, fill(table, weights=weights, inputs=list(table)), check_exact=True)
    with pytest.raises(ValueError, match="not both"):
        imputer(weights="x").fit(table, sample_weight=weights)


@pytest.mark.parametrize("strategy", ["conditional", "complete_rows", "mean_mode", "drop_columns"])
def test_a_rows_result_does_not_depend_on_its_batch(imputer, table, strategy):
    fitted = imputer(strategy=strategy).fit(table)
    table.loc[:3, "x"] = np.nan
    together = fitted.transform(table)
    alone = pd.concat([fitted.transform(table[i : i + 1]) for i in range(9)])
    assert_frame_equal(alone, together[:9], atol=1e-4)
    assert_frame_equal(fitted.transform(table[:0]), table[:0])


def test_new_rows_are_matched_by_name_and_label(imputer, table):
    fitted = imputer().fit(table.astype({"side": "category"}))
    expected = fitted.transform(table)
    for levels in (["right", "other", "left"], ["left", "right"]):
        new = table.astype({"side": pd.CategoricalDtype(levels)})
        filled = fitted.transform(new[new.columns[::-1]])
        assert filled["side"].cat.categories.tolist() == levels
        assert_frame_equal(filled.astype(table.dtypes), expected)

    new = table[table["side"] != "left"].astype({"side": "category"})
    assert fitted.transform(new)["side"].tolist() == expected["side"][new.index].tolist()
    assert fitted.transform(table.to_numpy()).tolist() == expected.to_numpy().tolist()


def test_an_unseen_level_is_kept_and_tells_nothing(imputer, table):
    fitted = imputer().fit(table)
    filled = fitted.transform(table.assign(side="up"))
    assert (filled["side"] == "up").all()
    assert filled["y"].equals(fitted.transform(table.assign(side=None))["y"])


def test_a_new_hole_in_a_complete_column_is_filled(imputer, table, truth):
    new = truth.assign(x=np.nan, side=truth["side"].mask(truth.index == 0))

    def miss(**options):
        return (imputer(**options).fit(table).transform(new)["x"] - truth["x"]).std()

    assert miss() < 0.5 * truth["x"].std()
    with pytest.warns(UserWarning, match="linear guess"):
        linear = miss(skip_complete=True)
    assert miss(columns=["x"], skip_complete=True) < 0.8 * linear  # a model of its own can curve


def test_new_rows_that_do_not_match_are_refused(imputer, table):
    with pytest.raises(NotFittedError):
        imputer().transform(table)
    fitted = imputer().fit(table)
    for new, message in [
        (table.drop(columns=["x", "noise"]), "lacks .* 'x', 'noise'"),
        (table.assign(extra=1), "not there in fitting: 'extra'"),
        (table.to_numpy()[:, 1:], "has 3 features, .* expecting 4"),
        (table.assign(x="word"), "'x' was of the kind 'number' in fitting, and is now 'text'"),
        (table.assign(side=1.5), "'side' was of the kind 'text'"),
    ]:
        with pytest.raises(ValueError, match=message):
            fitted.transform(new)


@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_labels_each_column_rightly(imputer, table, output, kind):
    table = table.drop(columns="side")
    expected = imputer(add_indicator=True).fit(table).transform(table)
    fitted = imputer(add_indicator=True).set_output(transform=output).fit(table)
    for new in (table[table.columns[::-1]], pl.from_pandas(table), table.to_numpy()):
        filled = fitted.transform(new)
        assert isinstance(filled, kind) and list(filled.columns) == list(expected.columns)
        np.testing.assert_array_equal(np.asarray(filled, float), expected.to_numpy(float))


def test_a_cross_validated_pipeline_beats_one_that_fills_with_the_mean(imputer, table, truth):
    table.loc[::3, "y"] = np.nan

    def score(step):
        pipeline = make_pipeline(step, LinearRegression())
        return cross_val_score(pipeline, table[["x", "y"]], truth["y"], cv=3).mean()

    assert score(imputer()) > 0.98 > score(SimpleImputer())


def test_it_works_in_a_column_transformer_and_a_search(imputer, table, truth):
    encode = ColumnTransformer([("text", OneHotEncoder(), ["side"])], remainder="passthrough")
    pipeline = make_pipeline(imputer(), encode, LinearRegression())
    search = GridSearchCV(pipeline, {"svmimputer__inputs": [["noise"], None]}, cv=2)
    assert search.fit(table, truth["y"]).best_params_ == {"svmimputer__inputs": None}

    part = ColumnTransformer([("fill", imputer(add_indicator=True), ["x", "y"])])
    filled = part.set_output(transform="pandas").fit_transform(table)
    assert list(filled) == ["fill__x", "fill__y", "fill__missingindicator_y"]
    assert filled.notna().all(axis=None)


def test_other_estimators_can_take_the_svms_place(imputer, truth):
    table = truth.assign(y=3 * truth["x"] - truth["noise"])
    holed = table.assign(y=table["y"].mask(table.index < 9), side=table["side"][9:])
    filled = imputer(
        regressor=KNeighborsRegressor(1), classifier=LogisticRegression(), find_rules=False
    ).fit_transform(holed)
    copied = np.abs(np.subtract.outer(filled["y"][:9].to_numpy(), table["y"][9:].to_numpy())).min(
        axis=1
    )
    assert copied.max() < 1e-5  # one neighbour's value, which an SVM would not give
    assert (filled["side"] != table["side"]).sum() <= 1
