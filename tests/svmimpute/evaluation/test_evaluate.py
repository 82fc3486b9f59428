import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from svmimpute import evaluate

FIELDS = ["error", "relative_error", "distance", "mean_bias", "variance_bias"]


class Oracle(TransformerMixin, BaseEstimator):
    """Fills the second column from the first by a rule, and any other hole with zero."""

    def __init__(self, rule):
        self.rule = rule

    def fit_transform(self, X, y=None):
        X[:, 1] = np.where(np.isnan(X[:, 1]), self.rule(X[:, 0]), X[:, 1])
        return np.nan_to_num(X)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x, e, noise = rng.normal(size=(3, 400))
    group = np.array(["low", "middle", "high"])[np.digitize(x, [-0.8, 0.8])]
    frame = pd.DataFrame({"x": x, "y": 1000 * (x + e), "group": group, "noise": noise})
    frame.loc[:49, "y"] = np.nan
    return frame


@pytest.fixture(scope="module")
def result(table):
    rivals = {
        "simple": SimpleImputer(add_indicator=True).set_output(transform="pandas"),
        "knn": KNNImputer(),
        "scaled knn": make_pipeline(StandardScaler(), KNNImputer()),
    }
    return evaluate(table, rivals=rivals, repeats=2, effort="fast")


def figures(score):
    return [getattr(score, field) for field in FIELDS]


def test_a_share_of_the_observed_cells_is_scored(result):
    counts = {score.column: score.n_hidden for score in result.scores}
    assert counts == {"x": 160, "y": 140, "group": 160, "noise": 160}
    assert len(pd.DataFrame(result.scores)) == 4 * 6


def test_guesses_have_less_error_and_draws_the_truer_distribution(result):
    guess, drawn = result["y", "svmimpute"], result["y", "svmimpute draw"]
    assert guess.relative_error < 0.85 < drawn.relative_error
    assert guess.variance_bias < -0.3 < drawn.variance_bias
    assert drawn.distance < guess.distance
    assert result["group", "svmimpute"].relative_error < 0.5


def test_hidden_cells_reach_no_method(result):
    assert min(score.relative_error for score in result.scores if score.column == "noise") > 0.97


def test_the_baseline_is_simple_imputer(result):
    for column in ("x", "y", "group"):
        plain = result[column, "baseline"]
        assert figures(result[column, "simple"]) == pytest.approx(figures(plain))
        assert plain.relative_error == 1
        assert plain.variance_bias < -0.99  # not quite −1, as the two repeats' means differ
    # Every cell takes the mode, so all three are the share of the other levels.
    assert plain.error == pytest.approx(plain.distance) == pytest.approx(plain.mean_bias)


def test_a_pipelines_scaler_is_used_and_undone(result):
    assert result["y", "scaled knn"].relative_error < 1
    assert result["group", "scaled knn"].error < result["group", "knn"].error


@pytest.mark.parametrize("unit", [1.0, 1e200, 1e-200])
def test_figures_match_their_closed_forms(unit):
    x = unit * np.random.default_rng(0).normal(size=200)
    rules = {"exact": lambda x: x, "shifted": lambda x: x + 2 * unit, "halved": lambda x: x / 2}
    rivals = {name: Oracle(rule) for name, rule in rules.items()}
    result = evaluate(np.c_[x, x], columns=[1], rivals=rivals, draws=False, effort="fast")
    assert list(result.summary) == ["svmimpute", *rules, "baseline"]
    assert figures(result[1, "exact"]) == [0, 0, 0, 0, 0]
    shifted = result[1, "shifted"]
    assert (shifted.error / unit, shifted.variance_bias) == pytest.approx((2, 0))
    assert shifted.distance == pytest.approx(shifted.mean_bias) == pytest.approx(2, rel=0.25)
    assert result[1, "halved"].variance_bias == pytest.approx(-0.75)


def test_weights_weigh_the_scores_and_cells_that_do_not_apply_are_not_hidden():
    x = np.tile([0.0, 1.0, 2.0, 3.0], 100)
    result = evaluate(
        np.c_[x, np.where(x == 3, -1, x + 0.5)],
        columns=[1],
        rivals=Oracle(lambda x: x + 0.5 + (x > 0)),
        weights=np.tile([1, 15, 0, 1], 100),
        not_applicable={1: -1},
        hide=0.5,
    )
    assert result[1, "Oracle"].n_hidden == 100
    assert result[1, "Oracle"].error ** 2 == pytest.approx(15 / 16, abs=0.02)


def test_a_category_with_many_levels_goes_to_a_rival_as_one_column():
    level = np.r_[np.arange(300) % 100, np.full(200, 42)]
    rival = SimpleImputer(strategy="most_frequent")
    result = evaluate(level[:, None], categorical=[0], rivals=[rival])
    assert figures(result[0, "SimpleImputer"]) == figures(result[0, "baseline"])


def test_the_seed_decides_and_nothing_given_is_changed(table):
    before, rival = table.copy(), SimpleImputer()
    options = {"columns": ["y"], "effort": "fast"}
    first = evaluate(table, n_jobs=1, **options)
    again = evaluate(table, n_jobs=2, rivals=rival, **options)
    assert set(first.scores) < set(again.scores)
    assert evaluate(table, random_state=1, **options).scores != first.scores
    assert table.equals(before)
    assert not hasattr(rival, "statistics_")


def test_it_reads_as_text_and_as_html_in_which_names_stay_text(table):
    result = evaluate(table[["x", "y"]].rename(columns={"y": "<b>"}), effort="fast")
    assert f"{result['<b>', 'svmimpute'].relative_error:.3f}" in str(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hide": 20}, "hide must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"rivals": KNNImputer}, "takes instances"),
        ({"rivals": "knn"}, "takes instances"),
        ({"rivals": [KNNImputer(), KNNImputer()]}, "Two methods are called 'KNNImputer'"),
        ({"rivals": {"lazy": FunctionTransformer()}}, "'lazy' did not return"),
        ({"rivals": {"odd": KNNImputer(n_neighbors=0)}}, "came from the rival 'odd'"),
        ({"columns": ["q"]}, "columns= names 'q'"),
    ],
)
def test_bad_arguments_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(table[-30:], **options)


def test_one_row_has_nothing_to_hide(table):
    with pytest.raises(ValueError, match="nothing to hide"):
        evaluate(table[-1:])
