"""Pickles are small, and those of 0.1.0 still work."""

import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import InconsistentVersionWarning

import svmcore


@pytest.fixture
def old():
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(Path(__file__).with_name("version_0_1_0.pickle").read_bytes())


@pytest.mark.parametrize(
    "name", ["regression", "two classes", "one-vs-one", "one-vs-rest", "sparse", "precomputed"]
)
def test_an_old_estimator_predicts_is_pickled_again_and_fits_again(old, scores, name):
    svm, X, y, new, expected = old[name]
    for _ in range(2):
        assert_allclose(scores(svm, new), expected, atol=1e-5)
        assert svm.dual_coef_.shape[1] == len(svm.support_)
        for solution in svm.solutions_:
            assert solution.primal_objective == pytest.approx(solution.dual_objective, rel=1e-2)
        svm = pickle.loads(pickle.dumps(svm))
    assert_allclose(scores(svm.set_params(warm_start=True).fit(X, y), new), expected, atol=1e-2)


def test_an_old_problem_and_its_solution_still_agree(old):
    problem, solution, new, expected = old["solution"]
    assert_allclose(solution.function(new), expected, atol=1e-5)
    assert_allclose(svmcore.solve(problem).fitted, solution.fitted, atol=1e-2)


@pytest.mark.parametrize("name", ["SVC", "SVR", "NuSVR", "OneClassSVM"])
def test_a_pickle_holds_little_more_than_the_fitted_values_and_loses_nothing(scores, name):
    X = np.random.default_rng(0).normal(size=(5000, 2))
    X[:, 0] += 2 * np.sign(X[:, 0])
    settings = {"nu": 0.004} if name in ("NuSVR", "OneClassSVM") else {}
    svm = getattr(svmcore, name)(**settings).fit(X, np.sign(X[:, 0]))
    svm.predict(X[:5]), svm.dual_coef_, svm.solutions_  # they fill the caches
    data = pickle.dumps(svm)
    assert len(data) < 5 * len(X) + 50 * len(svm.support_) + 3000
    loaded = pickle.loads(data)
    assert_array_equal(scores(loaded, X[:50]), scores(svm, X[:50]))
    assert_array_equal(loaded.solutions_[0].coef, svm.solutions_[0].coef)
    assert_array_equal(loaded.solutions_[0].slack, svm.solutions_[0].slack)
