"""Each binary machine of a classifier with many classes keeps the promises of a single solve."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from svmcore import SVC, Kernel


def machines(svm, textbook, X, y, weights):
    """The textbook problem of each machine. A pair has its first class's rows first."""
    kernel = Kernel(svm.kernel, svm.gamma, svm.degree, svm.coef0)
    members = [np.flatnonzero((y == label) & (weights > 0)) for label in svm.classes_]
    if svm.multi_class == "ovo":
        parts = [(np.concatenate(pair), y[pair[0][0]]) for pair in combinations(members, 2)]
    else:
        parts = [(np.flatnonzero(weights), label) for label in svm.classes_]
    for rows, positive in parts:
        signs = np.where(y[rows] == positive, 1.0, -1.0)
        yield textbook(X[rows], signs, kernel, svm.C * weights[rows], None, svm.loss != "hinge")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([1, 2, 9, 70, 300]), min_size=3, max_size=5),
    st.sampled_from([2, 60]),
    st.fixed_dictionaries(
        {
            "kernel": st.sampled_from(["rbf", "exponential", "linear", "poly", "imq"]),
            "C": st.sampled_from([1.0, 0.01, 30.0]),
            "tol": st.sampled_from([1e-3, 1e-7]),
            "loss": st.sampled_from(["hinge", "squared_hinge"]),
            "multi_class": st.sampled_from(["ovo", "ovr"]),
            "cache_size": st.sampled_from([200, 0.05]),
        }
    ),
)
def test_every_machine_is_optimal_and_gives_its_column(textbook, gram, sizes, features, options):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    X = rng.normal(size=(len(y), features)) + rng.normal(size=(len(sizes), features))[y]
    weights = rng.choice([0.0, 1.0, 2.5], size=len(y))
    weights[np.unique(y, return_index=True)[1]] = 1
    svm = SVC(gamma=0.5 / features, coef0=1.0, decision_function_shape="ovo", **options)
    columns = svm.fit(X, y, weights).decision_function(X).T
    books = machines(svm, textbook, X, y, weights)
    for book, solution, column in zip(books, svm.solutions_, columns, strict=True):
        assert solution.converged
        assert book.gap(solution.coef) <= svm.tol
        expected = gram(book.kernel, X, book.X) @ solution.coef + solution.intercept
        assert_allclose(column, expected, atol=svm.tol)
        assert_allclose(solution.function(X), expected, atol=svm.tol)
        assert_allclose(solution.fitted, solution.function(book.X), atol=2 * svm.tol)


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_a_machine_that_stops_short_is_reported(rows, multi_class):
    with pytest.warns(ConvergenceWarning, match="max_iter") as caught:
        svm = SVC(max_iter=3, multi_class=multi_class).fit(*rows(90, classes=4))
    assert [warning.filename for warning in caught] == [__file__]
    assert svm.fit_status_ == 1
    assert (svm.n_iter_ == 3).all()


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_one_machine_without_a_hard_margin_fails_the_fit(multi_class):
    X, y = [[0.0], [1.0], [2.0], [10.0]], [0, 1, 0, 2]
    with pytest.raises(ValueError, match="C=inf"):
        SVC(kernel="linear", C=np.inf, multi_class=multi_class).fit(X, y)


def test_pairs_with_a_huge_c_are_solved(rows, textbook):
    X, y = rows(90, 2, classes=3, noise=1)
    svm = SVC(C=1e6, gamma=0.5).fit(X, y)
    books = machines(svm, textbook, X, y, np.ones(90))
    assert max(b.gap(s.coef) for b, s in zip(books, svm.solutions_, strict=True)) <= 1e-3


def test_an_indefinite_matrix_is_reported_with_many_classes_too():
    noise = np.random.default_rng(0).normal(size=(60, 60))
    with pytest.warns(ConvergenceWarning, match="definite"):
        SVC(kernel="precomputed").fit(noise + noise.T, np.arange(60) % 3)
