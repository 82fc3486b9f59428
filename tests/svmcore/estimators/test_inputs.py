"""Awkward input to SVC and SVR gives the right model, or an error that names the cause."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from svmcore import SVC, SVR


@pytest.mark.parametrize("kernel", ["rbf", "exponential", "imq"])
def test_timestamps_predict_as_they_do_without_their_offset(model, scores, kernel):
    estimator, make = model
    X, y = make(200)
    X = np.round(X * 1024) / 1024  # So that adding the offset loses no bit.
    plain, moved = (estimator(kernel=kernel, gamma=0.3, tol=1e-5).fit(Z, y) for Z in (X, X + 1e9))
    assert_allclose(scores(moved, X + 1e9), scores(plain, X), atol=1e-4)


def test_a_constant_feature_changes_nothing(model, scores):
    estimator, make = model
    X, y = make(80)
    wider = np.column_stack([X, np.full(80, 7.0)])
    fits = [scores(estimator(gamma=0.3, tol=1e-8).fit(Z, y), Z) for Z in (X, wider)]
    assert_allclose(*fits, atol=1e-6)


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_rows_that_are_all_equal_give_the_majority_or_the_median(solver, kernel, value):
    X = np.full((9, 2), value)
    svc = SVC(kernel=kernel.name, solver=solver).fit(X, [0, 0, 0, 1, 1, 1, 1, 1, 1])
    assert_allclose(svc.decision_function(X), 1, atol=1e-3)
    svr = SVR(kernel=kernel.name, solver=solver, epsilon=0).fit(X, np.arange(9.0) ** 2)
    assert_allclose(svr.predict(X), 16, atol=1e-3)


def test_equal_rows_with_opposite_labels_cancel(rows, solver, kernel):
    X, y = rows(20, classes=2)
    svm = SVC(kernel=kernel.name, solver=solver, tol=1e-6).fit(np.vstack([X, X]), [*y, *1 - y])
    assert_allclose(svm.decision_function(X), 0, atol=1e-5)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_zero_weights_leave_their_rows_out(model, scores, layout):
    estimator, make = model
    X, y = make(90)
    weights = np.arange(90.0) % 3
    X[weights == 0] *= 1e6  # Rows that are left out must not set γ, the centre or the precision.
    kept = np.flatnonzero(weights)
    whole = estimator(tol=1e-8).fit(layout(X), y, weights)
    part = estimator(tol=1e-8).fit(layout(X[kept]), y[kept], weights[kept])
    assert_array_equal(whole.support_, kept[part.support_])
    assert_allclose(scores(whole, layout(X[kept])), scores(part, layout(X[kept])), atol=1e-6)


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("classes", [3, 4])
def test_a_class_with_no_weight_is_left_out(rows, layout, multi_class, classes):
    X, y = rows(90, classes=classes)
    X, kept = layout(X), np.flatnonzero(y != 1)
    whole = SVC(tol=1e-8, multi_class=multi_class).fit(X, y, 1.0 * (y != 1))
    part = SVC(tol=1e-8, multi_class=multi_class).fit(X[kept], y[kept])
    assert_array_equal(whole.support_, kept[part.support_])
    assert_array_equal(whole.predict(X), part.predict(X))


def spoil(array, value):
    array = array.astype(float)
    array.flat[3] = value
    return array


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y, w: (X, y, spoil(w, -1)), "(?i)negative"),
        (lambda X, y, w: (X, y, spoil(w, np.nan)), "NaN"),
        (lambda X, y, w: (X, y, spoil(w, np.inf)), "(?i)infinit"),
        (lambda X, y, w: (X, y, 0 * w), "zero"),
        (lambda X, y, w: (X, y, w[1:]), "sample_weight"),
        (lambda X, y, w: (spoil(X, np.nan), y, w), "NaN"),
        (lambda X, y, w: (spoil(X, -np.inf), y, w), "infinit"),
        (lambda X, y, w: (sparse.csr_array(spoil(X, np.nan)), y, w), "NaN"),
        (lambda X, y, w: (X, spoil(y, np.nan), w), "NaN"),
        (lambda X, y, w: (X, spoil(y, np.inf), w), "infinit"),
        (lambda X, y, w: (X[:0], y[:0], None), "0 sample"),
        (lambda X, y, w: (X[:, 0], y, w), "2D"),
        (lambda X, y, w: (X, y[1:], None), "inconsistent"),
    ],
)
def test_bad_data_is_refused_before_any_kernel_value_is_computed(model, change, message):
    estimator, make = model
    svm = estimator(kernel=lambda X, Z: pytest.fail("the kernel was called"))
    with pytest.raises(ValueError, match=message):
        svm.fit(*change(*make(20), np.ones(20)))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("C", value) for value in (0, -1, np.nan, "big")],
        *[("gamma", value) for value in (-1.0, np.nan, np.inf, "best")],
        *[("tol", value) for value in (0, np.nan)],
        *[("degree", value) for value in (-1, 2.5)],
        ("coef0", np.nan),
        ("imq_c", 0),
        ("cache_size", 0),
        ("max_iter", -2),
        ("n_jobs", 0),
        ("kernel", "gauss"),
        ("solver", "newton"),
        ("loss", "huber"),
    ],
)
def test_a_bad_parameter_is_named(model, name, value):
    estimator, make = model
    with pytest.raises((ValueError, TypeError), match=name):
        estimator(**{name: value}).fit(*make(20))


def test_one_class_is_refused(rows):
    X, y = rows(20, classes=2)
    for labels, weights in ((np.zeros(20), None), (y, 1.0 * y)):
        with pytest.raises(ValueError, match="class"):
            SVC().fit(X, labels, weights)


def test_a_continuous_target_or_thousands_of_classes_are_refused(rows):
    X, y = rows(60_000, 1)
    with pytest.raises(ValueError, match="continuous"):
        SVC().fit(X, y)
    with pytest.raises(ValueError, match=r"20,?000 classes"):
        SVC().fit(X, np.arange(60_000) // 3)


def test_targets_inside_the_tube_need_no_support_vector(rows, solver, kernel):
    X, _ = rows(30)
    svm = SVR(kernel=kernel.name, epsilon=0.5, solver=solver).fit(X, np.linspace(4.8, 5.2, 30))
    assert svm.support_.size == 0
    assert svm.dual_coef_.shape == (1, 0)
    assert_allclose(svm.predict(X), 5)


def read_only_map(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def csr(X, index_type=np.int32, order=slice(None), copies=1):
    """Rows with their entries in the given order, each split into `copies` that add up."""
    n, d = X.shape
    data, indices = np.tile(X[:, order] / copies, copies), np.tile(np.arange(d)[order], n * copies)
    matrix = sparse.csr_array((data.ravel(), indices, np.arange(n + 1) * d * copies), shape=(n, d))
    matrix.indices = matrix.indices.astype(index_type)
    matrix.indptr = matrix.indptr.astype(index_type)
    return matrix


LAYOUTS = {
    "fortran": lambda X, _: np.asfortranarray(X),
    "strided": lambda X, _: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X, _: X[::-1].copy()[::-1],
    "mapped": read_only_map,
    "float32": lambda X, _: X.astype(np.float32),
    "big-endian": lambda X, _: X.astype(">f8"),
    "integers": lambda X, _: X.astype(np.int8),
    "lists": lambda X, _: X.tolist(),
    "csr": lambda X, _: csr(X),
    "csr unsorted": lambda X, _: csr(X, order=slice(None, None, -1)),
    "csr repeated entries": lambda X, _: csr(X, copies=2),
    "csr 64-bit": lambda X, _: csr(X, np.int64),
    "csc": lambda X, _: sparse.csc_matrix(X),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kernel", ["linear", "exponential"])
def test_the_layout_of_x_changes_neither_the_answer_nor_x(model, scores, kernel, layout, tmp_path):
    def contents(Z):
        return [np.array(a) for a in ((Z.data, Z.indices) if sparse.issparse(Z) else (Z,))]

    estimator, make = model
    X, y = make(60)
    X = np.round(2 * X)
    given = LAYOUTS[layout](X, tmp_path)
    before = contents(given)
    # On whole numbers a pair's decision can be exactly zero, where its vote is a matter of chance.
    raw = {"decision_function_shape": "ovo"} if estimator is SVC else {}
    reference, svm = (estimator(kernel=kernel, tol=1e-8, **raw).fit(Z, y) for Z in (X, given))
    for fitted, new in ((svm, given), (svm, X), (reference, given)):
        assert_allclose(scores(fitted, new), scores(reference, X), atol=1e-6)
    np.testing.assert_equal(contents(given), before)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_sparse_rows_are_never_made_dense(rows, scores, kernel):
    X, y = rows(200, classes=2)
    columns = np.random.default_rng(0).integers(500_000, size=800)
    wide = sparse.csr_array((X.ravel(), columns, np.arange(201) * 4), shape=(200, 500_000))
    tracemalloc.start()
    try:
        found = scores(SVC(kernel=kernel, gamma=0.3, tol=1e-6).fit(wide, y), wide)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 80e6  # A tenth of the dense array.
    narrow = wide[:, np.unique(columns)].toarray()
    expected = scores(SVC(kernel=kernel, gamma=0.3, tol=1e-6).fit(narrow, y), narrow)
    assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("calls_allowed", [0, 1])
def test_an_exception_in_a_callable_comes_through(model, solver, calls_allowed):
    calls = []

    def fragile(X, Z):
        calls.append(1)
        if len(calls) > calls_allowed:
            raise ZeroDivisionError("from the user's kernel")
        return X @ Z.T

    estimator, make = model
    X, y = make(50)
    with pytest.raises(ZeroDivisionError, match="from the user's kernel"):
        estimator(kernel=fragile, solver=solver, n_jobs=2).fit(X, y).predict(X)


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda X, Z: np.ones(3), "shape"), (lambda X, Z: np.nan * X @ Z.T, "NaN|finite")],
)
def test_a_callable_that_returns_nonsense_is_refused(model, solver, function, message):
    estimator, make = model
    with pytest.raises(ValueError, match=message):
        estimator(kernel=function, solver=solver).fit(*make(50))


def test_a_precomputed_matrix_of_the_wrong_shape_is_refused(model):
    estimator, make = model
    X, y = make(20)
    with pytest.raises(ValueError, match="square"):
        estimator(kernel="precomputed").fit(X, y)
    with pytest.raises(ValueError, match="20"):
        estimator(kernel="precomputed").fit(X @ X.T, y).predict(X)
