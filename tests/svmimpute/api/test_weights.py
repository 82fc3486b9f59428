"""Weights carry the design, so they are an input as well."""

import numpy as np
import pandas as pd
import pytest

import svmimpute

both_ways = pytest.mark.parametrize(
    "fill",
    [svmimpute.impute, lambda table, **controls: svmimpute.draw(table, 1, **controls)[0]],
    ids=["guess", "draw"],
)


@pytest.fixture
def sample():
    """Only the weight tells the two strata apart, in which y is about 0 and 10."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 200))
    table = pd.DataFrame({"w": np.tile([900, 100], 100), "x": x})
    table["y"] = np.tile([0, 10], 100) + x + 0.3 * noise
    table.loc[:59, "y"] = np.nan
    return table


def gap(table):
    return np.diff(np.reshape((table.y - table.x)[:60], (-1, 2)).mean(axis=0))[0]


@both_ways
def test_weights_tell_the_strata_apart_unless_the_inputs_leave_them_out(fill, sample):
    bare, weights = sample.drop(columns="w"), sample.w.to_numpy()
    as_array = pd.DataFrame(fill(bare.to_numpy(), weights=weights), columns=bare.columns)
    for filled in (fill(sample, weights="w"), fill(bare, weights=weights), as_array):
        assert gap(filled) == pytest.approx(10, abs=0.5)
    assert gap(fill(sample, weights="w", inputs=["x", "w"])) == pytest.approx(10, abs=0.5)
    assert abs(gap(fill(sample, weights="w", inputs=["x"]))) < 3


@both_ways
def test_a_row_without_weight_is_filled_like_the_lightest(fill, sample):
    sample["w"] += 100_000
    sample.loc[1:59:2, "w"] = 0
    assert gap(fill(sample, weights="w")) == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("n_rows", [2, 200])
def test_a_saved_model_fills_rows_with_and_without_their_weights(sample, tmp_path, n_rows):
    svmimpute.SVMImputer(weights="w").fit(sample).save(tmp_path / "model")
    imputer, rows = svmimpute.load(tmp_path / "model"), sample[:n_rows]
    assert imputer.report_["y"].inputs == ("w", "x")
    assert gap(imputer.transform(rows)) == pytest.approx(10, abs=1)
    filled = imputer.transform(rows.drop(columns="w"))
    assert list(filled) == ["x", "y"]
    # Nine tenths of the population are in the first stratum.
    assert (filled.y - filled.x)[:60].mean() == pytest.approx(1, abs=1)
    with pytest.raises(ValueError, match=r"lacks columns.*'x'"):
        imputer.transform(rows.drop(columns="x"))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output_gives_rows_without_their_weights_an_empty_column(sample, tmp_path, library):
    svmimpute.SVMImputer(weights="w", add_indicator=True).fit(sample[["x", "w", "y"]]).save(
        tmp_path / "model"
    )
    imputer, rows = svmimpute.load(tmp_path / "model"), sample[["y", "x"]][58:62]
    plain = imputer.transform(rows)
    filled = imputer.set_output(transform=library).transform(rows)
    assert list(filled.columns) == ["x", "w", "y", "missingindicator_y"]
    assert np.isnan(filled["w"].to_numpy()).all()
    assert all(list(filled[name]) == list(plain[name]) for name in plain)


def test_an_array_of_weights_is_no_feature_and_later_rows_do_without_it(sample):
    bare = sample.drop(columns="w")
    imputer = svmimpute.SVMImputer(weights=sample.w.to_numpy(), add_indicator=True)
    assert gap(imputer.fit_transform(bare)) == pytest.approx(10, abs=0.5)
    assert list(imputer.get_feature_names_out()) == ["x", "y", "missingindicator_y"]
    assert not np.isnan(imputer.transform(bare[:5].to_numpy())).any()


def test_sample_weights_are_no_input_since_later_rows_have_none(sample):
    bare, imputer = sample.drop(columns="w"), svmimpute.SVMImputer()
    filled = imputer.fit_transform(bare, sample_weight=sample.w)
    pd.testing.assert_frame_equal(filled, imputer.transform(bare))
