"""The kernels, as formulas in float64."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmcore._checks import (
    Floats,
    PointArray,
    as_points,
    is_sparse,
    require_choice,
    require_number,
)

OF_DOT_PRODUCT = ("linear", "poly", "sigmoid")
OF_DISTANCE = ("rbf", "exponential", "imq")

OVERFLOW = (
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
        X, Z = as_points(X), as_points(Z, "Z")
        if X.shape[1] != Z.shape[1]:
            raise ValueError(f"X has {X.shape[1]} features but Z has {Z.shape[1]}.")
        return against(self, Z, sparse=is_sparse(X))(X)


def is_built_in(kernel: Kernel) -> bool:
    return kernel.name in OF_DOT_PRODUCT + OF_DISTANCE


def against(kernel: Kernel, Z: PointArray, sparse: bool = False) -> Callable[[PointArray], Floats]:
    """The function from checked points X to the block k(X, Z); `sparse` if X will be."""
    if callable(kernel.name):
        function = kernel.name
        return lambda X: _checked_block(function(X, Z), (X.shape[0], Z.shape[0]))
    of_distance = kernel.name in OF_DISTANCE
    if sparse or is_sparse(Z):
        from svmcore._sparse import SparsePoints

        points = SparsePoints(Z)
        measure = points.squared_distances if of_distance else points.dot_products
        return lambda X: apply_formula(kernel, measure(X))
    if of_distance:
        from scipy.spatial.distance import cdist

        return lambda X: apply_formula(kernel, cdist(X, Z, "sqeuclidean"))
    return lambda X: apply_formula(kernel, X @ Z.T)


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
    if not np.isfinite(values).all():
        raise ValueError(OVERFLOW)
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
