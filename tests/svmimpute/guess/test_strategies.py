"""What each strategy trains on, seen through an estimator that records it."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from svmimpute._models.target import Target


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        self.X_, self.y_, self.weights_ = X, y, sample_weight
        self.line_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.line_.predict(X)


@pytest.fixture(scope="module")
def linear(hide):
    """Column 0 is the target, 1 is complete, and 2 and 3 have holes."""
    rng = np.random.default_rng(0)
    return hide(rng.normal(size=(300, 1)) + rng.normal(0, 0.5, (300, 4)), columns=[0, 2, 3])


def recorded(fill, values, strategy):
    """The final fit's inputs and weights, and the training rows of the table in that order."""
    result = fill(values, targets=[0], strategy=strategy, regressor=Recorder())
    recorder = result.model.sweeps[0][0].predictor.estimator
    rows = [np.nanargmin(np.abs(values[:, 0] - y)) for y in recorder.y_]
    return recorder.X_, recorder.weights_, values[rows]


def test_complete_rows_trains_on_exactly_the_rows_without_holes(fill, linear):
    _, _, rows = recorded(fill, linear, "complete_rows")
    np.testing.assert_array_equal(
        np.sort(rows[:, 0]), np.sort(linear[~np.isnan(linear).any(axis=1), 0])
    )


def test_mean_mode_puts_in_one_value_and_lowers_c_with_the_share_of_holes(fill, linear):
    X, weights, rows = recorded(fill, linear, "mean_mode")
    assert len(rows) == np.sum(~np.isnan(linear[:, 0]))
    assert len(np.unique(X[np.isnan(rows[:, 2]), 1])) == 1
    np.testing.assert_allclose(weights, 1 - np.isnan(rows[:, 1:]).mean(axis=1))


def test_drop_columns_keeps_every_row_and_only_the_complete_input(fill, linear):
    X, _, rows = recorded(fill, linear, "drop_columns")
    assert X.shape == (np.sum(~np.isnan(linear[:, 0])), 1)
    np.testing.assert_array_equal(np.argsort(X[:, 0]), np.argsort(rows[:, 1]))


def test_conditional_inputs_follow_the_other_inputs_and_never_the_target(fill, linear):
    values = linear.copy()
    values[:2] = [[-2.0, 0.3, np.nan, np.nan], [2.0, 0.3, np.nan, np.nan]]
    X, _, rows = recorded(fill, values, "conditional")
    holes = np.isnan(rows[:, 2])
    assert np.corrcoef(X[holes, 1], rows[holes, 1])[0, 1] > 0.8
    first, second = X[rows[:, 1] == 0.3]
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_each_strategy_beats_the_mean_and_auto_matches_the_best(fill, hide, curved):
    truth = curved(600)
    holed = hide(truth, columns=[1, 2, 3, 4])
    scores = {
        strategy: fill(holed, {4: 3}, strategy=strategy, max_iter=1).score(truth)
        for strategy in ("complete_rows", "mean_mode", "drop_columns", "conditional", "auto")
    }
    assert max(scores.values()) < 0.9
    assert scores["auto"] <= 1.02 * min(scores.values())


def test_a_strategy_with_nothing_to_train_on_drops_out_with_its_reason(fill, curved):
    values = curved(300)[:, :4]
    values[np.arange(300), np.arange(300) % 4] = np.nan
    choice = fill(values, targets=[0]).model.choices[0]
    assert set(choice.errors) == {"baseline", "conditional", "mean_mode"}
    assert "complete" in choice.dropped["complete_rows"]
    assert choice.dropped["drop_columns"] == "every input has holes"

    forced = fill(values, targets=[0], strategy="drop_columns")
    assert forced.model.choices[0].strategy == "baseline"
    assert forced.values[0, 0] == pytest.approx(np.nanmean(values[:, 0]))


def test_auto_leaves_conditional_for_a_clear_win(fill):
    """Forty inputs of noise with holes bury the curve in the one complete input."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 32))
    values[:, 0] = np.cos(3 * values[:, 1])
    values[:, 2:][rng.random((500, 30)) < 0.2] = np.nan
    values[:50, 0] = np.nan
    assert fill(values, targets=[0]).model.choices[0].strategy == "drop_columns"


def test_iteration_lowers_the_error_and_is_replayed_on_new_rows(fill, hide):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(1000, 2)) @ rng.normal(size=(2, 6)) + rng.normal(0, 0.1, (1000, 6))
    holed = hide(truth, 0.3)
    once = fill(holed[:500], strategy="mean_mode", max_iter=1, effort="fast")
    iterated = fill(holed[:500], strategy="mean_mode", max_iter=3, effort="fast")
    assert once.model.n_sweeps == 1 < iterated.model.n_sweeps <= 3
    assert iterated.score(truth[:500]) < 0.95 * once.score(truth[:500])

    new = type(once.table)(holed[500:], once.table.n_levels)
    errors = [np.mean((f.model.fill(new) - truth[500:]) ** 2) for f in (once, iterated)]
    assert errors[1] < 0.9 * errors[0]


def test_any_scikit_learn_estimators_can_stand_in_and_are_left_unfitted(fill, hide, curved):
    truth = curved(300)
    own = {"regressor": KNeighborsRegressor(), "classifier": ExtraTreesClassifier(10)}
    first, second = (fill(hide(truth, columns=[3, 4]), {4: 3}, **own) for _ in range(2))
    assert first.score(truth) < 0.7
    np.testing.assert_array_equal(first.values, second.values)
    assert isinstance(first.model.sweeps[0][3].predictor.estimator, KNeighborsRegressor)
    assert not any(hasattr(estimator, "n_features_in_") for estimator in own.values())


def test_the_lower_c_lowers_the_error_where_some_rows_are_mostly_empty(fill, monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(1500, 4))
    truth[:, 0] = 0.5 * truth[:, 0] + (truth[:, 1:] ** 2).sum(axis=1)
    holed = truth.copy()
    holed[:500, 0] = np.nan
    holed[1000:, 1:][rng.random((500, 3)) < 0.6] = np.nan
    lowered = fill(holed, targets=[0], strategy="mean_mode").error(truth, 0)
    monkeypatch.setattr(Target, "weighted", lambda target, shares: target)
    assert lowered < 0.97 * fill(holed, targets=[0], strategy="mean_mode").error(truth, 0)


@pytest.mark.parametrize("telling", [False, True])
def test_a_long_table_races_every_strategy_only_if_its_holes_tell_of_the_column(fill, telling):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1200, 3)).cumsum(axis=1)
    drive = np.abs(values[:, 0]) if telling else rng.random(1200)
    values[drive > np.quantile(drive, 0.8), 1] = np.nan
    values[::7, 0] = np.nan
    choice = fill(values, targets=[0]).model.choices[0]
    assert {"conditional", "drop_columns"} <= set(choice.errors)
    assert set(choice.dropped) == (set() if telling else {"complete_rows", "mean_mode"})
