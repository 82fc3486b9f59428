"""SVC and SVR keep scikit-learn's conventions, and work inside its tools."""

import pickle

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmcore import SVC, SVR, NuSVC, NuSVR, OneClassSVM

REPEATS = [f"check_sample_weight_equivalence_on_{layout}_data" for layout in ("dense", "sparse")]


def checks_that_cannot_hold(svm):
    if isinstance(svm, NuSVC):
        return dict.fromkeys([*REPEATS, "check_class_weight_classifiers"], "nu is infeasible there")
    if isinstance(svm, OneClassSVM):
        return dict.fromkeys(REPEATS, "it asks for the labels of rows on the boundary")
    if getattr(svm, "probability", False):
        return dict.fromkeys(REPEATS, "the copies of a row fall into different folds")
    return {}


@parametrize_with_checks(
    [
        SVC(tol=1e-10),
        SVR(tol=1e-10),
        NuSVC(),
        NuSVR(tol=1e-10),
        OneClassSVM(tol=1e-10),
        SVC(tol=1e-10, probability=True),
        SVC(tol=1e-10, multi_class="ovr", loss="squared_hinge", kernel="exponential"),
    ],
    expected_failed_checks=checks_that_cannot_hold,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_scores_as_with_scikit_learn(model):
    estimator, make = model
    X, y = make(90)
    searches = [
        GridSearchCV(make_pipeline(StandardScaler(), e(tol=1e-7)), {f"{name}__C": [0.1, 10]}, cv=3)
        for name in [estimator.__name__.lower()]
        for e in (estimator, getattr(sklearn.svm, estimator.__name__))
    ]
    assert_allclose(*(s.fit(X, y).cv_results_["mean_test_score"] for s in searches), atol=1e-4)


def test_cross_validation_cuts_a_precomputed_matrix_both_ways(model):
    estimator, make = model
    X, y = make(90)
    assert_allclose(
        cross_val_score(estimator(kernel="precomputed", tol=1e-8), X @ X.T, y, cv=3),
        cross_val_score(estimator(kernel="linear", tol=1e-8), X, y, cv=3),
        atol=1e-6,
    )


def test_scikit_learns_calibration_gives_what_it_gives_with_libsvm(rows):
    X, y = rows(90, classes=3)
    ours = CalibratedClassifierCV(SVC(tol=1e-7), ensemble=False).fit(X, y)
    peer = CalibratedClassifierCV(sklearn.svm.SVC(tol=1e-7), ensemble=False).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_pickling_keeps_every_attribute_and_prediction(model, scores, kernel):
    estimator, make = model
    X, y = make(100)
    svm = estimator(kernel=kernel).fit(X, y)
    before = scores(svm, X)
    loaded = pickle.loads(pickle.dumps(svm))
    assert loaded.get_params() == svm.get_params()
    for name in dir(svm):
        if name.endswith("_") and name[0] != "_" and name != "solutions_" and hasattr(svm, name):
            assert_equal(getattr(loaded, name), getattr(svm, name), err_msg=name)
    for ours, theirs in zip(loaded.solutions_, svm.solutions_, strict=True):
        for name in ("coef", "slack", "kkt_gap", "primal_objective", "margin", "n_iter", "cache"):
            assert_equal(getattr(ours, name), getattr(theirs, name), err_msg=name)
    assert_array_equal(scores(loaded, X), before)


def test_a_fitted_model_does_not_follow_later_changes_to_the_callers_arrays(model, scores):
    estimator, make = model
    X, y = make(60)
    new, weights = X.copy(), np.ones(60)
    expected = estimator().fit(X.copy(), y.copy(), weights.copy())
    svm = estimator().fit(X, y, weights)
    X[:], y[:], weights[:] = 0, 0, 0
    assert_array_equal(scores(svm, new), scores(expected, new))
    assert svm.solutions_[0].primal_objective == expected.solutions_[0].primal_objective


def test_scale_and_balanced_count_a_whole_number_weight_as_repeats(rows):
    X, y = rows(90, classes=3)
    counts = np.arange(90) % 3 + 2 * (y == 0)
    svm = SVC(gamma="scale", class_weight="balanced", tol=1e-9)
    weighted = clone(svm).fit(X, y, sample_weight=counts)
    repeated = clone(svm).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-6)


def test_a_warm_start_reaches_the_same_model_in_fewer_steps(model, scores):
    estimator, make = model
    X, y = make(300)
    warm = estimator(C=10.0, tol=1e-6, warm_start=True).fit(X, y).set_params(C=10.1).fit(X, y)
    cold = estimator(C=10.1, tol=1e-6).fit(X, y)
    assert_allclose(scores(warm, X), scores(cold, X), atol=1e-4)
    assert np.sum(warm.n_iter_) < np.sum(cold.n_iter_)
    assert np.sum(warm.set_params(tol=1e-5).fit(X, y).n_iter_) == 0


@pytest.mark.parametrize("n", [60, 80])
def test_a_warm_start_on_other_rows_is_still_right(model, scores, n):
    estimator, make = model
    X, y = make(n, seed=1)
    warm = estimator(tol=1e-8, warm_start=True).fit(*make(60)).fit(X, y)
    assert_allclose(scores(warm, X), scores(estimator(tol=1e-8).fit(X, y), X), atol=1e-6)


def test_scikit_learns_own_parameters_can_be_passed_on(model, scores):
    estimator, make = model
    X, y = make(40)
    parameters = getattr(sklearn.svm, estimator.__name__)().get_params()
    assert_array_equal(*(scores(e.fit(X, y), X) for e in (estimator(**parameters), estimator())))


def test_a_refit_that_fails_leaves_no_mixture_of_two_models(model):
    estimator, make = model
    X, y = make(40)
    svm = estimator().fit(X, y)
    with pytest.raises(ValueError, match="zero"):
        svm.fit(X[:, :2], y, np.zeros(40))
    with pytest.raises(ValueError, match=r"features|not fitted"):
        svm.predict(X[:, :2])
