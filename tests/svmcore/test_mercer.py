import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from svmcore import Kernel, check_mercer

POINTS = np.random.default_rng(0).normal(size=(40, 3)).repeat(2, axis=0)


def test_the_built_in_kernels_pass_even_with_a_singular_gram_matrix(kernel, gram):
    check = check_mercer(kernel, POINTS)
    assert check
    assert_allclose(check.eigenvalues, np.linalg.eigvalsh(gram(kernel, POINTS, POINTS)), atol=1e-9)


@pytest.mark.parametrize(
    "function", [Kernel("sigmoid", coef0=-1.0), Kernel("poly", degree=2, coef0=-1.0), cdist]
)
def test_an_indefinite_function_fails(function):
    check = check_mercer(function, POINTS)
    assert not check
    assert check.symmetric and not check.positive_semidefinite
    assert check.eigenvalues[0] < -1


def test_an_asymmetric_matrix_fails_though_its_quadratic_form_is_positive():
    check = check_mercer("precomputed", [[1, 0.5], [0, 1]])
    assert not check
    assert check.positive_semidefinite and not check.symmetric
    assert check.asymmetry == 0.5


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_the_verdict_does_not_depend_on_scale(scale):
    assert check_mercer("precomputed", scale * POINTS @ POINTS.T)
    assert not check_mercer("precomputed", scale * np.diag([1, -1e-6]))


def test_rtol_allows_for_float32():
    K = (POINTS @ POINTS.T).astype(np.float32)
    assert not check_mercer("precomputed", K)
    assert check_mercer("precomputed", K, rtol=1e-6)


@pytest.mark.parametrize(("name", "X"), [("rbf", POINTS), ("precomputed", POINTS @ POINTS.T)])
def test_sparse_input_gives_the_same_eigenvalues(name, X):
    found = check_mercer(name, sparse.csr_array(X)).eigenvalues
    assert_allclose(found, check_mercer(name, X).eigenvalues, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "X", "message"),
    [
        ("rbf", np.zeros((0, 2)), "at least one"),
        ("rbf", [1.0, 2.0], "one row a point"),
        ("rbf", np.zeros((5001, 1)), "at most 5,000"),
        ("rbf", [[np.nan], [1.0]], "NaN"),
        ("precomputed", np.ones((2, 3)), "square"),
        ("gauss", [[1.0]], "gauss"),
    ],
)
def test_bad_input_is_named(name, X, message):
    with pytest.raises(ValueError, match=message):
        check_mercer(name, X)
