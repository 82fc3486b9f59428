"""Probabilities are those of held-out decisions, and at least as good as LIBSVM's."""

import warnings

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

import svmcore
from svmcore import SVC


def blobs(n, classes, spread=1.5, seed=0):
    """Gaussian classes, with each row's true probabilities."""
    centres = spread * np.random.default_rng(7).normal(size=(classes, 5))
    y = np.arange(n) % classes
    X = centres[y] + np.random.default_rng(seed).normal(size=(n, 5))
    return X, y, softmax(-0.5 * ((X[:, None] - centres) ** 2).sum(axis=2), axis=1)


@pytest.mark.parametrize("name", ["SVC", "NuSVC"])
@pytest.mark.parametrize(("classes", "spread"), [(2, 0.7), (3, 1.0), (12, 1.5)])
def test_the_log_loss_is_libsvms_or_lower(name, classes, spread):
    (X, y, _), (new, labels, _) = blobs(900, classes, spread), blobs(3000, classes, spread, 1)
    if "probability" not in sklearn.svm.SVC().get_params():
        pytest.skip("this scikit-learn has no probabilities of LIBSVM's")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        ours, theirs = (
            getattr(module, name)(probability=True, random_state=0).fit(X, y).predict_proba(new)
            for module in (svmcore, sklearn.svm)
        )
    assert log_loss(labels, ours) < 1.03 * log_loss(labels, theirs)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("classes", [2, 6])
def test_they_are_near_the_true_ones(classes, loss):
    (X, y, _), (new, _, truth) = blobs(1500, classes, 1.0), blobs(500, classes, 1.0, seed=1)
    svm = SVC(probability=True, gamma=0.02, loss=loss).fit(X, y)
    found = svm.predict_proba(new)
    assert_allclose(found.sum(axis=1), 1)
    assert_allclose(np.log(found), svm.predict_log_proba(new))
    assert np.abs(found - truth).sum(axis=1).mean() / 2 < 0.1


def test_one_vs_rest_is_as_good_as_scikit_learns_calibration():
    (X, y, _), (new, labels, _) = blobs(900, 6), blobs(3000, 6, seed=1)
    ours = SVC(multi_class="ovr", probability=True).fit(X, y)
    theirs = CalibratedClassifierCV(SVC(multi_class="ovr"), ensemble=False).fit(X, y)
    losses = [log_loss(labels, svm.predict_proba(new)) for svm in (ours, theirs)]
    assert losses[0] < 1.03 * losses[1]


@pytest.mark.parametrize("classes", [2, 4])
def test_a_model_that_learnt_noise_by_heart_claims_no_knowledge(classes):
    X, y, _ = blobs(600, classes, spread=0)
    svm = SVC(C=100, gamma=3, probability=True).fit(X, y)
    assert svm.score(X, y) > 0.99
    assert np.abs(svm.predict_proba(blobs(200, classes, 0, 1)[0]) - 1 / classes).mean() < 0.05


def test_they_change_neither_the_model_nor_with_the_threads_or_the_layout(gram):
    X, y, _ = blobs(3000, 4)
    one, three = (SVC(probability=True, gamma=0.1, n_jobs=jobs).fit(X, y) for jobs in (1, 3))
    assert_array_equal(one.dual_coef_, SVC(gamma=0.1).fit(X, y).dual_coef_)
    assert_array_equal(one.predict_proba(X), three.predict_proba(X))
    wide = sparse.csr_array(np.pad(X, ((0, 0), (0, 200))))
    for kernel, Z in (("rbf", wide), ("precomputed", gram(svmcore.Kernel("rbf", 0.1), X, X))):
        other = SVC(probability=True, gamma=0.1, kernel=kernel).fit(Z, y)
        assert_allclose(other.predict_proba(Z), one.predict_proba(X), atol=0.02)


def test_row_weights_set_the_base_rate_and_class_weights_do_not():
    X, y, _ = blobs(1000, 2, spread=0)
    by_row = SVC(probability=True).fit(X, y, np.where(y, 4.0, 1.0))
    by_class = SVC(probability=True, class_weight={1: 4.0}).fit(X, y)
    assert by_row.predict_proba(X)[:, 1].mean() == pytest.approx(0.8, abs=0.03)
    assert by_class.predict_proba(X)[:, 1].mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("sizes", [(1, 1), (1, 30), (1, 2, 30), (2, 2, 2)])
@pytest.mark.parametrize("C", [1.0, np.inf])
def test_classes_smaller_than_the_folds_get_probabilities(sizes, C):
    y = np.arange(len(sizes)).repeat(sizes)
    X = 3.0 * y[:, None] + np.random.default_rng(0).normal(0, 0.1, size=(len(y), 2))
    found = SVC(C=C, probability=True).fit(X, y).predict_proba(X)
    assert (found > 0).all() and np.allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(("n", "spread", "C"), [(200, 0.7, 10), (3000, 1.5, 10), (3000, 0.4, 1)])
def test_the_sigmoid_is_platts_on_folds_that_were_solved_from_nothing(n, spread, C):
    X, y, _ = blobs(n, 3, spread)
    y, weights = y == 0, np.random.default_rng(0).uniform(0.5, 1.5, n)
    svm = SVC(C=C, gamma=0.1, probability=True, random_state=np.random.RandomState(0))
    svm.fit(X, y, weights)
    order, f = np.random.RandomState(0).permutation(n), np.empty(n)
    order = order[np.argsort(y[order], kind="stable")]
    for held in (order[k::5] for k in range(5)):
        kept = np.setdiff1d(order, held)
        fold = sklearn.svm.SVC(C=C, gamma=0.1).fit(X[kept], y[kept], weights[kept])
        f[held] = fold.decision_function(X[held])
    targets = np.where(y, 1 - 1 / (y.sum() + 2), 1 / (n - y.sum() + 2))

    def loss(line):
        odds = line[0] * f + line[1]
        return weights @ (np.logaddexp(0, odds) - targets * odds)

    slope, offset = minimize(loss, [1, 0]).x
    assert_allclose(expit(svm.probB_ - svm.probA_ * f), expit(slope * f + offset), atol=0.02)


@pytest.mark.parametrize(("classes", "spread", "C"), [(3, 0.4, 0.1), (10, 0.7, 1), (10, 0.7, 0.1)])
def test_a_machine_that_always_names_the_larger_class_still_ranks_the_rows(classes, spread, C):
    (X, y, _), (new, labels, _) = blobs(1500, classes, spread), blobs(6000, classes, spread, 1)
    svm = SVC(C=C, gamma=0.1, probability=True).fit(X, y == 0)
    base_rate = log_loss(labels == 0, np.full(6000, 1 / classes))
    assert not svm.predict(new).any()
    assert log_loss(labels == 0, svm.predict_proba(new)) < base_rate


@pytest.mark.parametrize("seed", [-1, 0.5, "0"])
def test_a_seed_that_cannot_deal_the_folds_is_refused(seed):
    with pytest.raises(ValueError, match="random_state must be a whole number"):
        SVC(probability=True, random_state=seed).fit([[0], [1]], [0, 1])


def test_the_sigmoid_has_libsvms_signs():
    X, y, _ = blobs(300, 2, 0.7)
    svm = SVC(probability=True).fit(X, y, np.where(y, 3.0, 1.0))
    first = expit(-(svm.probA_ * -svm.decision_function(X) + svm.probB_))
    assert_allclose(svm.predict_proba(X)[:, 0], first)


def test_the_methods_exist_only_when_asked_for():
    X, y, _ = blobs(60, 2)
    svm = SVC().fit(X, y)
    assert not hasattr(svm, "predict_proba") and svm.probA_.shape == (0,)
    with pytest.raises(NotFittedError, match="fitted with probability=False"):
        svm.set_params(probability=True).predict_proba(X)
