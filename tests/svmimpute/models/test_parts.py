import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression

from svmcore import Kernel
from svmimpute._models.linear import Linear
from svmimpute._models.local import LocalMachines
from svmimpute._models.machines import Recipe, Trainer
from svmimpute._models.metric import gradient_products, stretch
from svmimpute._models.partition import split
from svmimpute._models.search import search
from svmimpute._models.target import Target, rank

RECIPE = Recipe(Kernel("exponential", 0.5), C=2.0, epsilon=0.0, tol=1e-5)


def points(n_rows, width=3, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, width)).astype(np.float32)


def test_squared_loss_without_a_tube_is_kernel_ridge_regression():
    X, held, weights = points(80), points(10, seed=1), np.linspace(0.5, 2, 80)
    y = np.sin(X[:, 0]).astype(float)
    system = np.ones((81, 81))
    system[:80, :80] = np.exp(-0.5 * cdist(X, X)) + np.diag(1 / (2 * RECIPE.C * weights))
    system[80, 80] = 0
    *coef, intercept = np.linalg.solve(system, np.append(y, 0))
    expected = np.exp(-0.5 * cdist(held, X)) @ coef + intercept
    target = Target(y, weights, None)
    np.testing.assert_allclose(
        Trainer(X, target).machines(RECIPE).outputs(held)[:, 0], expected, atol=1e-3
    )
    np.testing.assert_allclose(
        Trainer(X, target, held).held_outputs(RECIPE)[:, 0], expected, atol=1e-3
    )


@pytest.mark.parametrize(("present", "n_classes"), [([2], 4), ([1, 3], 4), ([0], 2), ([1], 2)])
def test_a_class_that_a_cell_lacks_never_wins(present, n_classes):
    classes = np.arange(n_classes)
    target = Target(np.resize(present, 50).astype(float), np.ones(50), classes)
    scores = Trainer(points(50), target).machines(RECIPE).outputs(10 * points(200, seed=1))
    assert set(rank(scores, classes).best) <= set(present)


def test_the_gradient_products_match_finite_differences():
    X, coef = points(150).astype(float), np.random.default_rng(1).normal(size=150)
    rounding = 0.01 * (X**2).sum(axis=1).mean()

    def f(at):
        return np.exp(-0.5 * np.sqrt(cdist(at, X, "sqeuclidean") + rounding)) @ coef

    gradients = np.column_stack([(f(X + h) - f(X - h)) / 2e-5 for h in 1e-5 * np.eye(3)])
    expected = gradients.T @ gradients / len(X)
    np.testing.assert_allclose(gradient_products(X, coef, 0.5), expected, rtol=1e-3, atol=1e-4)


def test_the_metric_stretches_the_input_that_matters():
    X = points(400, width=5)
    fitted = Trainer(X, Target(np.abs(X[:, 3]).astype(float), np.ones(400), None)).machines(RECIPE)
    lengths = np.linalg.norm(
        stretch(gradient_products(fitted.vectors, fitted.coef, 0.5), 0.5), axis=1
    )
    assert lengths[3] > 3 * np.delete(lengths, 3).max()


def test_the_search_walks_to_the_best_point_of_the_grid():
    def loss(recipe):
        return 1 + np.log(recipe.C / 18) ** 2 + np.log(recipe.kernel.gamma / 0.125) ** 2

    best = search(loss, RECIPE, free_C=True, free_gamma=True, most_fits=12, n_held=600)
    assert (best.C, best.kernel.gamma) == (18, 0.125)
    assert search(loss, RECIPE, free_C=False, free_gamma=False, most_fits=12, n_held=600) == RECIPE


def test_the_trend_is_least_squares_where_rows_abound_and_flat_on_noise():
    X, weights = points(500), np.linspace(0.5, 2, 500)
    y = X @ [[1.0], [-2.0], [0.0]] + 0.1 * points(500, 1, seed=1) + 3
    expected = LinearRegression().fit(X, y, sample_weight=weights).predict(X)
    np.testing.assert_allclose(Linear.tuned(X, y, weights)(X), expected, atol=0.01)
    wide, noise = points(30, 100), points(30, 1, seed=1).astype(float)
    assert Linear.tuned(wide, noise, np.ones(30))(points(50, 100, seed=2)).std() < 0.2


@pytest.mark.parametrize("n_rows", [100, 101, 999, 20_000])
def test_cells_are_small_overlap_little_and_hold_the_rows_routed_to_them(n_rows):
    X = points(n_rows) * np.float32([3, 1, 1])
    partition, members = split(X, 100)
    assert max(map(len, members)) <= 102
    assert sum(map(len, members)) <= 1.25 * n_rows
    routed = list(partition.route(X))
    assert sum(len(rows) for _, rows in routed) == n_rows
    assert sum(np.isin(rows, members[cell]).sum() for cell, rows in routed) > 0.97 * n_rows


def test_equal_rows_can_be_split_and_routed():
    partition, members = split(np.ones((500, 2), dtype=np.float32), 100)
    assert max(map(len, members)) <= 100
    assert len(list(partition.route(np.ones((5, 2), dtype=np.float32)))) == 1


@pytest.mark.parametrize("kernel", [RECIPE.kernel, Kernel(lambda a, b: np.exp(-cdist(a, b)))])
def test_cells_that_are_fitted_together_give_what_each_gives_alone(kernel):
    recipe = replace(RECIPE, kernel=kernel)
    X, new = points(900), points(300, seed=1)
    target = Target(
        np.digitize(X[:, 0] + X[:, 1], [-1.5, 0, 1.5]) * 1.0, np.ones(900), np.arange(4)
    )
    fitted = LocalMachines.fit(X, target, recipe, 100, 1)
    partition, members = split(X, 100)
    expected = np.empty((300, 4))
    for cell, rows in partition.route(new):
        own = members[cell]
        expected[rows] = Trainer(X[own], target[own]).machines(recipe).outputs(new[rows])
    assert len(members) == 16 and len(fitted.batches) == 2
    np.testing.assert_allclose(fitted.outputs(new), expected, atol=1e-3)


def test_a_long_tables_machines_keep_no_copy_of_their_vectors_after_a_few_points():
    X = points(8000, width=20)
    target = Target(np.sin(X[:, 0]).astype(np.float64), np.ones(8000), None)
    fitted = LocalMachines.fit(X, target, replace(RECIPE, tol=0.1), 250, 1)
    tracemalloc.start()
    try:
        fitted.outputs(X[:100])
        kept = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert len(fitted.batches) > 1 and kept < X.nbytes / 4
