"""The edges of tiles and working sets, and the row cache, on each instruction set."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import svmcore
from svmcore import Kernel


@pytest.mark.parametrize("tol", [1e-2, 1e-8], ids=["float32", "float64"])
def test_each_kernel_is_solved_on_each_instruction_set(task, instruction_set, kernel, epsilon, tol):
    book = task(300, epsilon, kernel=kernel, features=7, C=0.5)
    assert book.gap(book.solve(tol=tol).coef) <= tol


@pytest.mark.parametrize("edge", [3, 8, 12, 16, 24, 48, 64, 96, 256, 512, 1024, 2048])
def test_row_counts_around_a_tile_or_a_working_set(task, instruction_set, edge):
    for n, epsilon in ((edge - 1, None), (edge, 0.1), (edge + 1, None)):
        book = task(n, epsilon, features=3)
        assert book.gap(book.solve().coef) <= 1e-3


@pytest.mark.parametrize("features", [1, 2, 15, 16, 17, 130, 700])
def test_any_number_of_features(task, instruction_set, features):
    book = task(150, 0.1, features=features)
    assert book.gap(book.solve().coef) <= 1e-3


@pytest.mark.parametrize("source", ["rbf", "callable", "precomputed"])
@pytest.mark.parametrize("cache_size", [0.01, 1, 8000])
def test_the_size_of_the_cache_does_not_change_the_answer(task, gram, source, cache_size):
    book = task(1300, features=100, C=10.0)
    if source == "callable":
        book = replace(book, kernel=Kernel(lambda X, Z: (X @ Z.T / 100 + 1) ** 2))
    elif source == "precomputed":
        book = replace(book, X=(book.X @ book.X.T / 100 + 1) ** 2, kernel=Kernel("precomputed"))
    assert book.gap(svmcore.solve(book.problem(cache_size)).coef) <= 1e-3


def test_the_cache_counts_hits_misses_and_evictions(task):
    book = task(2500, 0.1, features=150, C=10.0)
    large, small = (svmcore.solve(book.problem(size)) for size in (200, 4))
    assert large.cache.hits > 0
    assert large.cache.evictions == 0
    assert len(large.support) <= large.cache.misses <= 2500  # Each row is computed once.
    assert small.cache.evictions > 0
    assert small.cache.misses > large.cache.misses
    assert_allclose(small.fitted, large.fitted, atol=5e-3)


def test_problems_on_one_matrix_share_its_rows(task):
    book = task(2500, 0.1, features=150)
    first = book.problem()
    second = svmcore.Problem.regression(first.matrix, book.y, C=2.0)
    before, after = (svmcore.solve(problem).cache for problem in (first, second))
    assert after.misses < before.misses / 5


def test_a_callable_is_never_asked_for_the_whole_matrix(task):
    sizes = []

    def quadratic(X, Z):
        sizes.append(len(X) * len(Z))
        return (X @ Z.T / 4 + 1) ** 2

    assert task(6000, kernel=Kernel(quadratic), C=0.01).solve().converged
    assert max(sizes) <= 6000**2 / 4


def test_many_bounded_rows_are_all_checked_before_stopping(task, epsilon):
    book = task(3000, epsilon, features=2, noise=1.5, C=30.0)
    solution = book.solve()
    assert np.mean(np.abs(solution.coef) == 30) > 0.6
    assert book.gap(solution.coef) <= 1e-3


@pytest.mark.parametrize("squared", [False, True])
def test_a_loose_tol_is_met_and_leaves_precise_fitted_values(task, kernel, epsilon, squared):
    book = task(700, epsilon, kernel=kernel, C=np.arange(700) % 3 / 2, squared=squared)
    solution = book.solve(tol=0.2)
    assert book.gap(solution.coef) <= 0.2
    assert_allclose(solution.fitted, book.K @ solution.coef + solution.intercept, atol=1e-3)


def test_where_pair_steps_crawl_the_active_set_method_finishes(task, epsilon):
    book = task(120, epsilon, features=2, noise=1, C=1e6)
    assert book.gap(book.solve().coef) <= 1e-3
