"""Changing the import gives scikit-learn's model, in scikit-learn's layout."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.multiclass import OneVsRestClassifier

from svmcore import SVC, SVR

# LIBSVM keeps kernel values in float32, which limits how closely it can agree.
CLOSE = {"atol": 2e-4}
KERNELS = [
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "poly"},
    {"kernel": "rbf", "gamma": "auto"},
    {"kernel": "rbf"},
    {"kernel": lambda X, Z: (X @ Z.T / 4 + 1) ** 2},
]


def both(estimator, X, y, sample_weight=None, **parameters):
    peer = getattr(sklearn.svm, estimator.__name__)
    return [e(tol=1e-8, **parameters).fit(X, y, sample_weight) for e in (estimator, peer)]


@pytest.mark.parametrize("parameters", KERNELS)
def test_each_kernel_gives_the_same_function(model, scores, parameters):
    estimator, make = model
    (X, y), (new, _) = make(120), make(50, seed=1)
    ours, theirs = both(estimator, X, y, C=2.0, **parameters)
    assert_allclose(scores(ours, new), scores(theirs, new), **CLOSE)


@pytest.mark.parametrize("coef0", [0.0, 1.0])
@pytest.mark.parametrize("degree", [0, 1])
def test_a_polynomial_that_is_linear_or_flat_outgrows_one_working_set(model, scores, degree, coef0):
    estimator, make = model
    X, y = make(1600)
    ours, theirs = both(estimator, X, y, kernel="poly", degree=degree, coef0=coef0, gamma=0.02)
    assert_allclose(scores(ours, X), scores(theirs, X), **CLOSE)


def test_a_precomputed_matrix_gives_the_same_function(model, scores):
    estimator, make = model
    (X, y), (new, _) = make(120), make(50, seed=1)
    ours, theirs = both(estimator, (X @ X.T / 4 + 1) ** 2, y, kernel="precomputed")
    K = (new @ X.T / 4 + 1) ** 2
    assert_allclose(scores(ours, K), scores(theirs, K), **CLOSE)
    assert_array_equal(ours.support_, theirs.support_)


@pytest.mark.parametrize("classes", [None, 2, 3, 5])
def test_fitted_attributes_have_the_same_layout(rows, solver, classes):
    X, y = rows(150, classes=classes)
    estimator = SVR if classes is None else SVC
    ours = estimator(C=3.0, gamma=0.5, tol=1e-8, solver=solver).fit(X, y)
    theirs = getattr(sklearn.svm, estimator.__name__)(C=3.0, gamma=0.5, tol=1e-8).fit(X, y)
    for name in ("support_", "n_support_", "support_vectors_", "shape_fit_", "fit_status_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True, err_msg=name)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=2e-3)
    assert_allclose(ours.intercept_, theirs.intercept_, **CLOSE)
    assert np.shape(ours.intercept_) == np.shape(theirs.intercept_)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)


@pytest.mark.parametrize("classes", [None, 2, 4])
def test_the_linear_kernel_has_the_same_coef(rows, classes):
    X, y = rows(100, classes=classes)
    ours, theirs = both(SVR if classes is None else SVC, X, y, kernel="linear")
    assert ours.coef_.shape == theirs.coef_.shape
    assert_allclose(ours.coef_, theirs.coef_, **CLOSE)
    assert not hasattr(SVR().fit(X, y), "coef_")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("shape", "break_ties"), [("ovo", False), ("ovr", False), ("ovr", True)])
def test_votes_and_their_ties_go_the_same_way(rows, classes, shape, break_ties):
    (X, y), (new, _) = rows(120, classes=classes, noise=1), rows(600, seed=1)
    labels = np.array(["pear", "fig", "apple", "lime"])[y]
    ours, theirs = both(SVC, X, labels, decision_function_shape=shape, break_ties=break_ties)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), **CLOSE)
    assert_array_equal(ours.predict(new), theirs.predict(new))
    if classes > 2 and shape == "ovr":
        best = ours.classes_[ours.decision_function(new).argmax(axis=1)]
        assert (best == ours.predict(new)).all() == break_ties  # So there are ties to break.


def test_row_weights_scale_c_in_the_same_way(model, scores):
    estimator, make = model
    X, y = make(120)
    weights = np.random.default_rng(0).uniform(0.1, 5, size=120)
    ours, theirs = both(estimator, X, y, weights, gamma=0.3)
    assert_allclose(scores(ours, X), scores(theirs, X), **CLOSE)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5.0, 2: 0.3}])
def test_class_weights_scale_c_in_the_same_way(rows, class_weight):
    X, y = rows(150, classes=5)
    ours, theirs = both(SVC, X, np.minimum(y, 2), class_weight=class_weight)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), **CLOSE)


def test_one_vs_rest_is_one_binary_machine_a_class(rows):
    X, y = rows(120, classes=4)
    ours = SVC(multi_class="ovr", tol=1e-8).fit(X, y)
    theirs = OneVsRestClassifier(sklearn.svm.SVC(tol=1e-8)).fit(X, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), **CLOSE)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_sparse_rows_give_the_same_function(model, scores, kernel):
    estimator, make = model
    X, y = make(100, 12)
    X = sparse.csr_matrix(np.where(np.abs(X) > 1, X, 0))
    ours, theirs = both(estimator, X, y, kernel=kernel)
    assert sparse.issparse(ours.support_vectors_)
    assert_allclose(scores(ours, X), scores(theirs, X), **CLOSE)


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        (SVC(loss="squared_hinge"), sklearn.svm.LinearSVC(), 2),
        (
            SVR(loss="squared_epsilon_insensitive"),
            sklearn.svm.LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.1),
            None,
        ),
    ],
)
def test_squared_loss_is_liblinears(rows, ours, theirs, classes):
    X, y = rows(100, classes=classes)
    ours.set_params(kernel="linear", C=0.5, tol=1e-8).fit(X, y)
    # A large constant feature all but removes LIBLINEAR's penalty on the intercept.
    theirs.set_params(C=0.5, dual=False, tol=1e-12, intercept_scaling=100).fit(X, y)
    assert_allclose(ours.coef_.ravel(), theirs.coef_.ravel(), atol=1e-5)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)


def test_every_parameter_is_there_with_the_same_default(model):
    estimator, _ = model
    theirs = getattr(sklearn.svm, estimator.__name__)().get_params()
    if "probability" in theirs:
        theirs["probability"] = False
    assert estimator().get_params().items() >= theirs.items()
