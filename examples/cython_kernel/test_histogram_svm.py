"""Run once this folder's wheel is installed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from histogram_svm import fit_predict
from sklearn.svm import SVC, SVR

rng = np.random.default_rng(0)
X, NEW = rng.dirichlet(np.ones(8), 400), rng.dirichlet(np.ones(8), 50)
Y = np.sign(X[:, 0] - X[:, 1] + rng.normal(0, 0.05, 400))


def intersection(A, B):
    return 3.0 * np.minimum(A[:, None], B[None]).sum(axis=2)


@pytest.mark.parametrize(("built_in", "kernel"), [(None, intersection), (b"rbf", "rbf")])
def test_the_compiled_calls_give_the_same_function_as_scikit_learn(built_in, kernel):
    options = {"kernel": kernel, "gamma": 3.0, "tol": 1e-7}
    decisions = fit_predict(X, Y, NEW, True, 3.0, built_in)
    assert decisions == pytest.approx(SVC(**options).fit(X, Y).decision_function(NEW), abs=1e-4)
    values = fit_predict(X, Y, NEW, False, 3.0, built_in)
    assert values == pytest.approx(SVR(**options).fit(X, Y).predict(NEW), abs=1e-4)


def test_threads_get_the_same_answer():
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: fit_predict(X, Y, NEW), range(3)))
    assert (np.array(answers) == fit_predict(X, Y, NEW)).all()


def test_an_error_comes_through_code_that_runs_without_the_gil():
    with pytest.raises(ValueError, match="one class"):
        fit_predict(X, np.ones(400), NEW)
