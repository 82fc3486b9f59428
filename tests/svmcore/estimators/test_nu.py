"""NuSVC, NuSVR and OneClassSVM: LIBSVM's functions, the meaning of nu, and the promised gap."""

import numpy as np
import pytest
import sklearn.svm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import svmcore
from svmcore import SVR, Kernel, NuSVC, NuSVR, OneClassSVM

NAMES = ["NuSVC", "NuSVR", "OneClassSVM"]


def data(rows, name, n, features=4, classes=2, **options):
    return rows(n, features, classes=classes if name == "NuSVC" else None, **options)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("nu", [0.4, 0.8])
@pytest.mark.parametrize("n", [90, 1600])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "precomputed", "sparse"])
def test_the_function_is_libsvms(rows, gram, scores, name, nu, n, kernel):
    X, y = data(rows, name, n, noise=0.1)
    weights = np.random.default_rng(0).uniform(0.5, 2, size=n)
    if kernel == "precomputed":
        X = gram(Kernel("rbf", 0.5), X, X)
    elif kernel == "sparse":
        X, kernel = sparse.csr_matrix(np.pad(X, ((0, 0), (0, 500)))), "rbf"
    options = {"nu": nu, "kernel": kernel, "gamma": 0.5, "degree": 2, "coef0": 1.0, "tol": 1e-7}
    if kernel == "poly" and name == "NuSVC":
        options["nu"] = nu / 2 + 0.5  # a low rank leaves no margin below the share of errors
    ours, theirs = (
        getattr(module, name)(**options).fit(X, y, weights) for module in (svmcore, sklearn.svm)
    )
    # LIBSVM keeps kernel values in float32, which limits how closely it can agree.
    rounding = 1e-6 * abs(theirs.intercept_[0]) if name == "OneClassSVM" else 0
    assert_allclose(scores(ours, X), scores(theirs, X), atol=1e-3 + 10 * rounding)
    assert ours.dual_coef_.shape[0] == 1 and np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)


@pytest.mark.parametrize("shape", ["ovo", "ovr"])
def test_many_classes_have_libsvms_layout(rows, shape):
    X, y = rows(200, classes=4)
    ours, theirs = (
        kind(nu=0.6, tol=1e-8, decision_function_shape=shape).fit(X, y)
        for kind in (NuSVC, sklearn.svm.NuSVC)
    )
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=5e-3)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=2e-4)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.sampled_from(NAMES),
    st.sampled_from([2, 6, 70, 700, 2000]),
    st.sampled_from([0.3, 0.5, 0.9, 1.0]),
    st.sampled_from(["rbf", "exponential", "imq"]),
    st.sampled_from([1e-1, 1e-3, 1e-7]),
    st.integers(0, 5),
)
def test_the_gap_and_nu_hold_on_drawn_problems(rows, textbook, name, n, nu, kernel, tol, seed):
    X, y = data(rows, name, n, noise=0.1, seed=seed)
    svm = getattr(svmcore, name)(nu=nu, kernel=kernel, gamma=0.5, tol=tol).fit(X, y)
    (solution,) = svm.solutions_
    coef, C = solution.coef, solution._loss.C.max()
    f = textbook(X, y, Kernel(kernel, 0.5)).K @ coef
    assert solution.converged
    assert_allclose(solution.fitted, f + solution.intercept, atol=2 * tol)
    if name == "OneClassSVM":
        assert coef.min() >= 0 and coef.max() <= 1
        assert f[coef > 0].max() - f[coef < 1].min(initial=np.inf) <= tol
    elif name == "NuSVC":
        assert textbook(X, 2.0 * y - 1, Kernel(kernel, 0.5), C).gap(coef) <= tol
    else:
        epsilon = solution._loss.epsilon
        assert textbook(X, y, Kernel(kernel, 0.5), 1.0, epsilon).gap(coef) <= tol
        if epsilon == 0:
            assert np.abs(coef).sum() <= nu * n * (1 + 1e-9)
            return
    assert np.abs(coef).sum() / C == pytest.approx(nu * n, rel=1e-9)
    assert len(solution.bounded) <= nu * n + 1e-6 <= len(solution.support) + 2e-6


@pytest.mark.parametrize("name", NAMES)
def test_the_objectives_meet(rows, name):
    (solution,) = getattr(svmcore, name)(tol=1e-9).fit(*data(rows, name, 100)).solutions_
    assert solution.primal_objective == pytest.approx(solution.dual_objective, rel=1e-6)


@pytest.mark.parametrize("C", [3.0, 30.0, 300.0])
def test_a_tube_that_closes_gives_the_regression_with_none(rows, C):
    X, y = rows(150, noise=0.02)
    closed = SVR(C=C, epsilon=0, gamma=1.0, tol=1e-8).fit(X, y)
    share = np.abs(closed.dual_coef_).mean() / C
    for nu in (share * 1.01, share * 0.99, 1.0):
        ours, theirs = (
            kind(C=C, nu=nu, gamma=1.0, tol=1e-8).fit(X, y) for kind in (NuSVR, sklearn.svm.NuSVR)
        )
        assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-4)
        assert np.allclose(ours.predict(X), closed.predict(X), atol=1e-6) == (nu > share)


@pytest.mark.parametrize("name", NAMES)
def test_a_solver_takes_the_problem_or_says_that_it_cannot(rows, scores, solver, name):
    kind, (X, y) = getattr(svmcore, name), data(rows, name, 120)
    if name != "OneClassSVM" and solver != "smo":
        with pytest.raises(ValueError, match=f"solver='{solver}' cannot"):
            kind(solver=solver).fit(X, y)
        return
    ours, theirs = kind(solver=solver, tol=1e-7), getattr(sklearn.svm, name)(tol=1e-7)
    assert_allclose(scores(ours.fit(X, y), X), scores(theirs.fit(X, y), X), atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("nu", [0.581, 0.601, 0.621])
def test_a_warm_start_reaches_the_same_model(rows, scores, name, nu):
    kind, (X, y) = getattr(svmcore, name), data(rows, name, 600, classes=3)
    warm = kind(nu=0.601, tol=1e-5, warm_start=True).fit(X, y).set_params(nu=nu).fit(X, y)
    cold = kind(nu=nu, tol=1e-5).fit(X, y)
    assert_allclose(scores(warm, X), scores(cold, X), atol=1e-3)
    assert np.sum(warm.set_params(tol=1e-4).fit(X, y).n_iter_) == 0


@pytest.mark.parametrize("name", NAMES)
def test_the_thread_count_changes_no_bit(rows, name):
    X, y = data(rows, name, 5000, classes=3)
    one, three = (getattr(svmcore, name)(nu=0.7, n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert_array_equal(one.dual_coef_, three.dual_coef_)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("max_iter", [0, 3])
def test_stopping_short_is_reported(rows, scores, name, max_iter):
    X, y = data(rows, name, 200)
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        svm = getattr(svmcore, name)(max_iter=max_iter).fit(X, y)
    assert [warning.filename for warning in caught] == [__file__]
    assert svm.fit_status_ == 1 and np.isfinite(scores(svm, X)).all()


def test_a_nu_beyond_the_smaller_class_is_refused_by_name_unless_weights_balance_it(rows):
    X, y = rows(100, classes=10)
    labels = np.where(y == 0, "rare", "common")
    with pytest.raises(ValueError, match=r"infeasible.*'rare'.*at most 0\.2"):
        NuSVC().fit(X, labels)
    assert NuSVC(nu=0.2).fit(X, labels).n_support_[1] == 10
    balanced = NuSVC(class_weight="balanced", gamma=0.3, tol=1e-7).fit(X, labels)
    peer = sklearn.svm.NuSVC(gamma=0.3, tol=1e-7).fit(X, labels, np.where(y == 0, 9.0, 1.0))
    assert_allclose(balanced.decision_function(X), peer.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_nu_that_leaves_no_margin_is_never_passed_off_as_a_fit(rows, classes):
    X, y = rows(300, classes=classes, noise=2)
    # The warning is an error here. A margin of exactly zero is one too.
    with pytest.raises((ConvergenceWarning, ValueError), match="raise nu"):
        NuSVC(kernel="linear", nu=0.05).fit(X, y)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("nu", [0, 1.5, np.nan, "half"])
def test_a_bad_nu_is_named(rows, name, nu):
    with pytest.raises(ValueError, match="nu must"):
        getattr(svmcore, name)(nu=nu).fit(*data(rows, name, 20))


def test_one_class_marks_the_rows_that_scikit_learn_marks(rows):
    (X, _), (new, _) = rows(300), rows(200, seed=1)
    ours, theirs = (
        kind(nu=0.1, tol=1e-7).fit(X) for kind in (OneClassSVM, sklearn.svm.OneClassSVM)
    )
    assert_array_equal(ours.predict(new), theirs.predict(new), strict=True)
    assert_allclose(ours.score_samples(new), theirs.score_samples(new), atol=1e-4)
    assert ours.offset_.shape == theirs.offset_.shape
    assert_allclose(ours.offset_, theirs.offset_, atol=1e-4)
