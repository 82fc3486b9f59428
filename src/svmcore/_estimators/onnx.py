"""Converters that let skl2onnx export the estimators, on ONNX's own SVM operators."""

from typing import Any

import numpy as np

from svmcore._checks import Floats, is_sparse
from svmcore._estimators.base import BaseSVM
from svmcore._estimators.classifier import BaseClassifier
from svmcore._estimators.one_class import OneClassSVM
from svmcore._estimators.svc import SVC, NuSVC
from svmcore._estimators.svr import SVR, NuSVR

_KERNELS = ("linear", "poly", "rbf", "sigmoid")
_FLOAT = 1  # onnx.TensorProto.FLOAT


def register_onnx_converters() -> None:
    """Teach skl2onnx the five estimators, alone or in a pipeline. It needs the ``onnx`` extra.

    Afterwards ``skl2onnx.to_onnx`` takes them as it takes scikit-learn's. The kernel must be one
    that ONNX has: ``"linear"``, ``"poly"``, ``"rbf"`` or ``"sigmoid"``.
    """
    try:
        from skl2onnx import update_registered_converter as register
    except ImportError as error:
        raise ImportError("ONNX export needs skl2onnx: pip install 'svmimpute[onnx]'") from error

    options = {"zipmap": [True, False, "columns"], "output_class_labels": [False, True]}
    options["nocl"] = [False, True]
    for kind in (SVC, NuSVC):
        register(kind, f"Svmcore{kind.__name__}", _by_class, _convert_classifier, options=options)
    for regressor in (SVR, NuSVR):
        register(regressor, f"Svmcore{regressor.__name__}", _one_column_each, _convert_regressor)
    register(
        OneClassSVM,
        "SvmcoreOneClassSVM",
        _one_column_each,
        _convert_region,
        parser=_label_and_score,
    )


def _by_class(operator: Any) -> None:
    from skl2onnx.common.data_types import FloatTensorType
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

    calculate_linear_classifier_output_shapes(operator)
    shape = [operator.inputs[0].get_first_dimension(), len(operator.raw_operator.classes_)]
    operator.outputs[1].type = FloatTensorType(shape)  # ZipMap takes no float64


def _one_column_each(operator: Any) -> None:
    for output in operator.outputs:
        output.type.shape = [operator.inputs[0].get_first_dimension(), 1]


def _label_and_score(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    from skl2onnx.common.data_types import Int64TensorType, guess_tensor_type

    operator = scope.declare_local_operator("SvmcoreOneClassSVM", model)
    operator.inputs = inputs
    operator.outputs.append(scope.declare_local_variable("label", Int64TensorType()))
    operator.outputs.append(
        scope.declare_local_variable("scores", guess_tensor_type(inputs[0].type))
    )
    return operator.outputs


class _Graph:
    """One estimator's nodes. ONNX's SVM operators compute in float32, whatever the input."""

    def __init__(self, scope: Any, operator: Any, container: Any) -> None:
        self._scope, self._outputs, self._container = scope, operator.outputs, container
        self.svm: BaseSVM = operator.raw_operator
        self.svm._require_fitted()
        self._sums = self.svm._sums
        if self._sums.kernel.name not in _KERNELS:
            raise ValueError(
                f"ONNX has no SVM operator for kernel={self._sums.kernel.name!r}. "
                f"It has {', '.join(map(repr, _KERNELS))}."
            )
        self._X = self.node("Cast", operator.inputs[0].full_name, to=_FLOAT)

    def node(self, kind: str, *inputs: str | np.ndarray, n_outputs: int = 1, **fields: Any) -> str:
        """Add a node, and return the name of its last output. Arrays become constants."""
        names = [name if isinstance(name, str) else self._constant(name) for name in inputs]
        outputs = [self._scope.get_unique_variable_name(kind) for _ in range(n_outputs)]
        if kind.startswith("SVM"):
            fields |= {"op_domain": "ai.onnx.ml", "op_version": 1}
        name = self._scope.get_unique_operator_name(kind)
        self._container.add_node(kind, names, outputs, name=name, **fields)
        return outputs[-1]

    def _constant(self, values: np.ndarray) -> str:
        from onnx.helper import np_dtype_to_tensor_dtype

        values = values.astype(np.float32) if values.dtype.kind == "f" else values
        name, kind = self._scope.get_unique_variable_name("constant"), values.dtype
        self._container.add_initializer(
            name, np_dtype_to_tensor_dtype(kind), list(values.shape), values.ravel().tolist()
        )
        return name

    def finish(self, *names: str) -> None:
        from skl2onnx.common.data_types import guess_proto_type

        for name, output in zip(names, self._outputs, strict=True):
            self._container.add_node(
                "Cast",
                name,
                output.full_name,
                name=self._scope.get_unique_operator_name("Cast"),
                to=guess_proto_type(output.type),
            )

    def decisions(self) -> str:
        """A column for each machine."""
        if self._sums.outputs is not None:
            return self.pairs()
        columns = []
        for coef, intercept in zip(self._sums.coef.T, self.svm.intercept_, strict=True):
            rows = np.flatnonzero(coef)
            fields = self._fields(self._sums.vectors[rows], coef[rows], np.array([intercept]))
            count = len(fields["coefficients"])
            columns.append(self.node("SVMRegressor", self._X, n_supports=count, **fields))
        return self.node("Concat", *columns, axis=1)

    def pairs(self, **sigmoids: list[float]) -> str:
        """The decisions of one-vs-one; or, given its sigmoids, the classes' probabilities."""
        return self.node(
            "SVMClassifier",
            self._X,
            n_outputs=2,
            vectors_per_class=self.svm.n_support_.tolist(),
            classlabels_ints=list(range(len(self.svm.n_support_))),
            **self._fields(self._sums.vectors, self._sums.coef.T, self.svm.intercept_),
            **sigmoids,
        )

    def _fields(self, vectors: Any, coef: Floats, intercepts: Floats) -> dict[str, Any]:
        kernel = self._sums.kernel
        if coef.size == 0:  # to ONNX, no support vectors would mean a linear model
            vectors, coef = np.zeros((1, vectors.shape[1])), np.zeros(1)
        vectors = vectors.toarray() if is_sparse(vectors) else vectors
        return {
            "kernel_type": str(kernel.name).upper(),
            "kernel_params": [float(kernel.gamma), float(kernel.coef0), float(kernel.degree)],
            "support_vectors": vectors.ravel().astype(np.float32),
            "coefficients": coef.ravel().astype(np.float32),
            "rho": intercepts.astype(np.float32),
        }


def _convert_regressor(scope: Any, operator: Any, container: Any) -> None:
    graph = _Graph(scope, operator, container)
    graph.finish(graph.decisions())


def _convert_region(scope: Any, operator: Any, container: Any) -> None:
    graph = _Graph(scope, operator, container)
    scores = graph.decisions()
    is_outside = graph.node("Less", scores, np.array(0.0))
    graph.finish(graph.node("Where", is_outside, np.array(-1.0), np.array(1.0)), scores)


def _convert_classifier(scope: Any, operator: Any, container: Any) -> None:
    """The label, and for each class its probability if there is one, or else its score."""
    from skl2onnx.common.utils_classifier import get_label_classes

    graph = _Graph(scope, operator, container)
    svm: BaseClassifier = operator.raw_operator
    scores = ranks = decisions = graph.decisions()
    if len(svm.classes_) == 2:
        scores = ranks = graph.node("Mul", decisions, np.array([-1.0, 1.0]))
    elif svm._sums.outputs is not None:
        votes, scores = _count_votes(graph, decisions, len(svm.classes_))
        ranks = scores if svm.break_ties else votes
    if svm._calibration is not None:
        scores = _find_probabilities(graph, svm, decisions)
    best = graph.node("ArgMax", ranks, axis=1, keepdims=0)
    graph.finish(graph.node("Gather", _as_labels(get_label_classes(scope, svm)), best), scores)


def _count_votes(graph: _Graph, decisions: str, n_classes: int) -> tuple[str, str]:
    """The votes; and the same with each class's summed decisions, squeezed within a third."""
    first, second = (np.eye(n_classes)[side] for side in np.triu_indices(n_classes, 1))
    wins = graph.node("Cast", graph.node("Greater", decisions, np.array(0.0)), to=_FLOAT)
    votes = graph.node("Add", graph.node("MatMul", wins, first - second), second.sum(axis=0))
    confidence = graph.node("Softsign", graph.node("MatMul", decisions, first - second))
    return votes, graph.node("Add", votes, graph.node("Div", confidence, np.array(3.0)))


def _find_probabilities(graph: _Graph, svm: BaseClassifier, decisions: str) -> str:
    calibration = svm._calibration
    assert calibration is not None
    if calibration.is_pairwise:
        coupled = graph.pairs(prob_a=svm.probA_.tolist(), prob_b=svm.probB_.tolist())
        logarithms = graph.node("Log", graph.node("Max", coupled, np.array(1e-14)))
    else:
        slopes, offsets = calibration.sigmoids.T * ([-1, 1] if calibration.n_classes == 2 else 1)
        against = graph.node("Sub", graph.node("Mul", decisions, -slopes), offsets)
        logarithms = graph.node("Neg", graph.node("Softplus", against))
    return graph.node("Softmax", graph.node("Mul", logarithms, np.array(calibration.power)), axis=1)


def _as_labels(classes: np.ndarray) -> np.ndarray:
    """ONNX's labels are text or whole numbers."""
    is_text = isinstance(classes.tolist()[0], str)
    return classes.astype(object if is_text else np.int64)
