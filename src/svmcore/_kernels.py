"""The kernels, as formulas in float64."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmcore import _native
from svmcore._checks import (
    Floats,
    PointArray,
    as_arguments,
    as_points,
    count_rows,
    is_sparse,
    require_choice,
    require_number,
)
from svmcore._forms import TileForm

OF_DOT_PRODUCT = ("linear", "poly", "sigmoid")
OF_DISTANCE = ("rbf", "exponential", "imq")
_LOG2_E = math.log2(math.e)

_OVERFLOW = (
    "The kernel values overflow. Scale the features, for example with StandardScaler, "
    "or lower gamma or degree."
)


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters.

    Parameters
    ----------
    name : str or callable
        ================= ==========================================================
        ``"linear"``      x·z
        ``"poly"``        (gamma x·z + coef0) ^ degree
        ``"sigmoid"``     tanh(gamma x·z + coef0)
        ``"rbf"``         exp(−gamma ‖x − z‖²)
        ``"exponential"`` exp(−gamma ‖x − z‖), with the Euclidean norm
        ``"imq"``         1 / √(‖x − z‖² + imq_c²)
        ``"precomputed"`` each "point" is its row of kernel values
        a callable        ``name(X, Z)`` gives the block of values, rows of X by Z
        ================= ==========================================================
    gamma, degree, coef0, imq_c
        A kernel ignores those that its formula lacks.

    Examples
    --------
    >>> from svmcore import Kernel
    >>> Kernel("poly", degree=2, coef0=1.0)([[1.0, 2.0]], [[3.0, 0.0], [0.0, 1.0]])
    array([[16.,  9.]])
    """

    name: str | Callable[[Any, Any], Any]
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    imq_c: float = 1.0

    def __post_init__(self) -> None:
        if not callable(self.name):
            require_choice(self.name, "kernel", (*OF_DOT_PRODUCT, *OF_DISTANCE, "precomputed"))
        require_number(self.gamma, "gamma", at_least=0)
        require_number(self.degree, "degree", at_least=0, whole=True)
        require_number(self.coef0, "coef0")
        require_number(self.imq_c, "imq_c", above=0)

    def __call__(self, X: Any, Z: Any) -> Floats:
        """The block of kernel values, rows of `X` by rows of `Z`."""
        if self.name == "precomputed":
            raise ValueError("A precomputed kernel has no formula to evaluate.")
        convert = as_arguments if callable(self.name) else as_points
        X, Z = convert(X), convert(Z, "Z")
        if getattr(X, "ndim", 1) == getattr(Z, "ndim", 1) == 2 and X.shape[1] != Z.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features but Z has {Z.shape[1]}.")
        return find_block(self, X, Z)


def is_built_in(kernel: Kernel) -> bool:
    return kernel.name in OF_DOT_PRODUCT + OF_DISTANCE


def find_block(kernel: Kernel, X: PointArray, Z: PointArray) -> Floats:
    """k(X, Z) in float64, for checked points."""
    if callable(kernel.name):
        return _checked_block(kernel.name(X, Z), (count_rows(X), count_rows(Z)))
    if is_sparse(X) or is_sparse(Z):
        return require_no_overflow(index_features(kernel, Z).block(as_sparse_points(X), 1))
    if kernel.name in OF_DISTANCE:
        from scipy.spatial.distance import cdist

        return apply_formula(kernel, cdist(X, Z, "sqeuclidean"))
    return apply_formula(kernel, X @ Z.T)


def as_sparse_points(X: PointArray) -> _native.SparsePoints:
    from scipy.sparse import csr_array

    return _native.SparsePoints(X if is_sparse(X) else csr_array(X))


def index_features(kernel: Kernel, Z: PointArray) -> _native.Postings:
    return _native.Postings(as_sparse_points(Z), sparse_form(kernel))


def sparse_form(kernel: Kernel) -> TileForm:
    """Sparse points are not centred, and their dot products and distances are found in float64."""
    form = plain_form(kernel, np.empty(0))
    return replace(form, link="gaussian_distance") if form.link == "gaussian_dot" else form


def plain_form(kernel: Kernel, centre: Floats) -> TileForm:
    root = math.sqrt(kernel.gamma)
    match kernel.name:
        case "linear":
            return TileForm("power", centre, 1.0)
        case "poly":
            return TileForm("power", centre, root, kernel.coef0 / 2, kernel.degree)
        case "sigmoid":
            return TileForm("tanh", centre, root, kernel.coef0 / 2)
        case "rbf":
            return TileForm("gaussian_dot", centre, root * math.sqrt(2 * _LOG2_E))
        case "exponential":
            return TileForm("exponential", centre, kernel.gamma * _LOG2_E)
        case _:
            return TileForm("inverse_root", centre, 1.0, kernel.imq_c * kernel.imq_c / 2)


def apply_formula(kernel: Kernel, values: Floats) -> Floats:
    """Turn dot products or squared distances into kernel values, in place."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore", divide="ignore"):
        if kernel.name in ("rbf", "exponential"):
            if kernel.name == "exponential":
                np.sqrt(values, out=values)
            values *= -kernel.gamma
            np.exp(values, out=values)
        elif kernel.name == "imq":
            values += np.square(kernel.imq_c)
            np.reciprocal(np.sqrt(values, out=values), out=values)
        elif kernel.name != "linear":
            values *= kernel.gamma
            values += kernel.coef0
            if kernel.name == "poly":
                values **= kernel.degree
            else:
                np.tanh(values, out=values)
    return require_no_overflow(values)


def require_no_overflow(values: Floats) -> Floats:
    if not _native.all_finite(np.ascontiguousarray(values)):
        raise ValueError(_OVERFLOW)
    return values


def _checked_block(block: Any, shape: tuple[int, int]) -> Floats:
    values = np.require(block.toarray() if is_sparse(block) else block, np.float64, ["C", "A", "E"])
    if values.shape != shape:
        raise ValueError(
            f"The kernel function must return one value for each pair of rows, shape {shape}; "
            f"it returned shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("The kernel function returned NaN or infinity.")
    return values
