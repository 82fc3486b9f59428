"""An exported estimator gives in onnxruntime what it gives in Python."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmcore
from svmcore import SVC, SVR, NuSVC, NuSVR, OneClassSVM

onnxruntime, skl2onnx = pytest.importorskip("onnxruntime"), pytest.importorskip("skl2onnx")
KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0},
    {"kernel": "sigmoid", "gamma": 0.05, "coef0": -0.5},
]


def run_exported(model, X, dtype=np.float32, **options):
    svmcore.register_onnx_converters()
    X = X.astype(dtype)
    graph = skl2onnx.to_onnx(model, X[:1], options=options or None)
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": X})


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel["kernel"])
@pytest.mark.parametrize("kind", [SVR, NuSVR])
def test_regressors(kind, kernel, rows):
    X, y = rows(120)
    svm = kind(**kernel).fit(X, y)
    assert_allclose(run_exported(svm, X)[0][:, 0], svm.predict(X), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "svm",
    [*(SVC(**kernel) for kernel in KERNELS), NuSVC(), SVC(multi_class="ovr"), SVC(break_ties=True)],
    ids=repr,
)
def test_classifiers_give_their_labels_and_a_score_for_each_class(svm, classes, rows):
    (X, y), new = rows(150, classes=classes), rows(300, seed=1)[0]
    labels, scores = run_exported(svm.fit(X, 10 * y - 5), new, zipmap=False)
    assert_array_equal(labels, svm.predict(new))
    assert_allclose(scores[:, 1] if classes == 2 else scores, svm.decision_function(new), atol=1e-3)


@pytest.mark.parametrize(
    ("classes", "scheme", "error"),
    # onnxruntime couples the pairs by an iteration, which it stops early.
    [(2, "ovo", 1e-4), (4, "ovr", 1e-4), (4, "ovo", 1e-2)],
)
def test_probabilities(classes, scheme, error, rows):
    (X, y), new = rows(200, classes=classes), rows(100, seed=1)[0]
    svm = SVC(probability=True, multi_class=scheme).fit(X, y)
    labels, found = run_exported(svm, new, zipmap=False)
    assert_array_equal(labels, svm.predict(new))
    assert_allclose(found, svm.predict_proba(new), atol=error)


def test_one_class(rows):
    svm, new = OneClassSVM(nu=0.2).fit(rows(150)[0]), rows(100, seed=1)[0]
    labels, scores = run_exported(svm, new)
    assert_array_equal(labels[:, 0], svm.predict(new))
    assert_allclose(scores[:, 0], svm.decision_function(new), atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pipeline_with_text_labels(dtype, rows):
    X, y = rows(150, classes=3)
    names = np.array(["low", "mittel", "très haut"])
    pipeline = make_pipeline(StandardScaler(), SVC(probability=True)).fit(5 * X + 3, names[y])
    labels, chances = run_exported(pipeline, 5 * X + 3, dtype)
    assert_array_equal(labels, pipeline.predict(5 * X + 3))
    assert sorted(chances[0]) == names.tolist()


def test_a_fit_on_sparse_rows_and_one_without_support_vectors(rows):
    X, y = rows(80)
    for svm in (SVR().fit(sparse.csr_array(X), y), SVR(epsilon=100).fit(X, y)):
        assert_allclose(run_exported(svm, X)[0][:, 0], svm.predict(X), atol=1e-4)


@pytest.mark.parametrize("kernel", ["exponential", "imq", lambda X, Z: X @ Z.T])
def test_a_kernel_that_onnx_lacks_is_refused(kernel, rows):
    X, y = rows(30)
    with pytest.raises(ValueError, match="ONNX has no SVM operator for kernel="):
        run_exported(SVR(kernel=kernel).fit(X, y), X)
