"""Kernel values, the matrix and the decision function, against their formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from svmcore import DecisionFunction, Kernel, KernelMatrix

KERNELS = [
    Kernel("linear"),
    *[Kernel("poly", gamma=0.1, degree=degree, coef0=-0.5) for degree in (0, 1, 2, 7)],
    *[Kernel("rbf", gamma=gamma) for gamma in (0.0, 0.1, 500.0)],
    *[Kernel("exponential", gamma=gamma) for gamma in (0.3, 500.0)],
    *[Kernel("imq", imq_c=c) for c in (0.05, 2.0)],
    *[Kernel("sigmoid", gamma=gamma, coef0=0.2) for gamma in (1e-4, 0.2, 100.0)],
    Kernel(lambda X, Z: (X @ Z.T) * 0.5),
]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda k: str(k.name)[:11])
each_layout = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


@pytest.fixture(scope="module")
def points():
    """Two sets of rows with many zeros. They share some rows, and nearly share others."""
    rng = np.random.default_rng(0)
    X, Z = (rng.normal(size=(n, 9)) * (rng.random((n, 9)) < 0.6) for n in (101, 53))
    X[0] = 0
    Z[:5], Z[5:10] = X[:5], X[5:10] * (1 + 1e-7)
    return X, Z


@each_kernel
@each_layout
def test_blocks_follow_the_formula(instruction_set, gram, points, kernel, layout):
    X, Z = points
    assert_allclose(kernel(layout(X), layout(Z)), gram(kernel, X, Z), rtol=1e-9, atol=1e-12)


@each_kernel
@each_layout
def test_the_matrix_gives_any_block_and_product(instruction_set, gram, points, kernel, layout):
    X = np.vstack(points)
    matrix, K = KernelMatrix(layout(X), kernel), gram(kernel, X, X)
    rows, columns = np.array([5, 150, 5, 0]), np.arange(153, 0, -3)
    assert_allclose(matrix.block(rows, columns), K[np.ix_(rows, columns)], rtol=1e-9, atol=1e-12)
    coef = np.random.default_rng(1).integers(-1, 2, size=len(X)) / 3
    assert_allclose(matrix.dot(coef), K @ coef, rtol=1e-9, atol=1e-10)


@each_kernel
@pytest.mark.parametrize("outputs", [(), (1,), (7,)])
@pytest.mark.parametrize(("tol", "size"), [(1e-3, 1), (1e-3, 1e4), (1e-9, 1)])
def test_predictions_are_within_tol(instruction_set, gram, points, kernel, outputs, tol, size):
    vectors, X = points
    rng = np.random.default_rng(1)
    coef, intercept = size * rng.normal(size=(len(vectors), *outputs)), rng.normal(size=outputs)
    found = DecisionFunction(kernel, vectors, coef, intercept, tol)(X)
    assert found.shape == (len(X), *outputs)
    assert_allclose(found, gram(kernel, X, vectors) @ coef + intercept, rtol=1e-12, atol=tol)


@pytest.mark.parametrize("far", [1e3, 1e25, 1e60])
def test_a_far_row_spoils_neither_its_own_prediction_nor_its_neighbours(gram, points, kernel, far):
    vectors, X = points
    X = np.vstack([X, far * X[3]])
    coef = np.random.default_rng(1).normal(size=len(vectors))
    found = DecisionFunction(kernel, vectors, coef, 0.0)(X)
    assert_allclose(found, gram(kernel, X, vectors) @ coef, rtol=1e-5, atol=1e-3)


def test_no_rows_and_no_vectors(points, kernel):
    vectors, X = points
    assert DecisionFunction(kernel, vectors, np.ones(101), 0.0)(X[:0]).shape == (0,)
    assert_allclose(DecisionFunction(kernel, vectors[:0], np.ones(0), 2.0)(X), 2)


def test_shapes_that_disagree_are_refused(points, kernel):
    vectors, X = points
    matrix = KernelMatrix(X, kernel)
    for call, message in (
        (lambda: kernel(X, vectors[:, 1:]), "features"),
        (lambda: DecisionFunction(kernel, vectors, np.ones(101), 0.0)(X[:, 1:]), "features"),
        (lambda: DecisionFunction(kernel, vectors, np.ones(100), 0.0)(X), "coef"),
        (lambda: matrix.dot(np.ones(54)), "coef"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(IndexError):
        matrix.block(np.array([0]), np.array([53]))
