"""Each kind of input has a path of its own, and all lead to the same optimum."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import svmcore
from svmcore import SVC, SVR, Kernel


def few_words(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 1500)) * (rng.random((n, 1500)) < 0.01)
    X[0] = 0
    return X, X @ rng.normal(size=1500) + 0.5 * rng.normal(size=n) + 0.7


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("name", ["linear", "rbf", "exponential"])
def test_wide_sparse_rows_are_solved_to_tol(textbook, name, epsilon, squared):
    X, y = few_words(500)
    C = np.arange(500) % 4 / 2
    book = textbook(X, y if epsilon else np.sign(y), Kernel(name, 0.2), C, epsilon, squared)
    solution = replace(book, X=sparse.csr_array(X)).solve()
    assert book.gap(solution.coef) <= 1e-3
    assert_allclose(solution.function(X), book.K @ solution.coef + solution.intercept, atol=1e-8)


def test_a_tall_linear_problem_under_squared_loss_is_solved_to_tol(task, epsilon):
    C = np.arange(1200) % 4 * 5.0
    book = task(1200, epsilon, kernel=Kernel("linear"), features=12, squared=True, C=C)
    solution = book.solve(tol=1e-6)
    assert book.gap(solution.coef) <= 1e-6 and solution.n_iter < 100


@pytest.mark.parametrize("offset", [0, 1e6])
def test_few_rows_of_thousands_of_features_are_solved_to_tol(task, epsilon, offset):
    book = task(60, epsilon, features=2500, C=5.0)
    book = replace(book, X=book.X + offset)
    assert book.gap(book.solve(tol=1e-6).coef) <= 1e-6


def test_a_long_sorted_table_of_categories_is_solved_to_tol_with_the_same_bits_on_any_threads():
    rng = np.random.default_rng(0)
    codes = rng.integers(30, size=(9000, 3))
    X = np.hstack([*np.eye(30)[codes.T], rng.normal(size=(9000, 1))])
    score = np.sin(codes).sum(axis=1) + X[:, -1] + rng.normal(size=9000)
    X, y = X[score.argsort()], np.sign(np.sort(score))
    problem = svmcore.Problem.classification(svmcore.KernelMatrix(X, Kernel("rbf", 0.1)), y)
    one, three = (svmcore.solve(problem, n_jobs=jobs).coef for jobs in (1, 3))
    assert_array_equal(one, three)
    assert problem.kkt_gap(one, problem.residual(one)) <= 1e-3


@pytest.mark.parametrize("tol", [1e-2, 1e-9], ids=["float32", "float64"])
@pytest.mark.parametrize("classes", [2, 5, 50])
@pytest.mark.parametrize("kernel", ["rbf", "exponential", "poly"])
def test_a_row_gets_the_same_bits_alone_and_in_company(rows, instruction_set, kernel, classes, tol):
    X, y = rows(150, 11, classes=classes)
    svm = SVC(kernel=kernel, tol=tol, decision_function_shape="ovo").fit(X, y)
    new = rows(70, 11, seed=1)[0]
    together = svm.decision_function(new)
    for some in (slice(1), slice(69, 70), slice(3, 8)):
        assert_array_equal(svm.decision_function(new[some]), together[some])


@pytest.mark.parametrize("n", [40, 1100])
def test_a_callable_takes_strings(scores, n):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcd"), 8)) for _ in range(n + 20)]

    def count(texts):
        return np.array([[text.count(letter) for letter in "abcd"] for text in texts], dtype=float)

    def kernel(first, second):
        return count(first) @ count(second).T / 16

    y = count(words) @ [1, -1, 0.5, 0] + rng.normal(size=n + 20)
    for ours, target in ((SVR, y), (SVC, y > 1)):
        peer = getattr(sklearn.svm, ours.__name__)
        found, expected = (
            scores(kind(kernel=kernel, tol=1e-6).fit(words[:n], target[:n]), words[n:])
            for kind in (ours, peer)
        )
        assert_allclose(found, expected, atol=1e-3)
