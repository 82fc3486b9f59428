"""A test of Mercer's condition on sample points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from svmcore._checks import as_arguments, as_points, count_rows, is_sparse
from svmcore._kernels import Kernel

# The eigenvalues of this many points take about ten seconds, and the time grows as the cube.
MAX_POINTS = 5000


@dataclass(frozen=True, eq=False)
class MercerCheck:
    """What `check_mercer` found. It is true when the Gram matrix passes both tests.

    Attributes
    ----------
    symmetric : bool
        Whether k(x, z) = k(z, x) for every pair of points.
    positive_semidefinite : bool
        Whether cᵀKc ≥ 0 for every vector c.
    eigenvalues : ndarray of shape (n_points,)
        Those of (K + Kᵀ)/2, in rising order.
    asymmetry : float
        The largest |k(x, z) − k(z, x)|.

    Examples
    --------
    >>> from svmcore import check_mercer
    >>> check = check_mercer("precomputed", [[1, 2], [2, 1]])
    >>> bool(check), check.symmetric, check.eigenvalues
    (False, True, array([-1.,  3.]))
    """

    symmetric: bool
    positive_semidefinite: bool
    eigenvalues: np.ndarray
    asymmetry: float

    def __bool__(self) -> bool:
        return self.symmetric and self.positive_semidefinite


def check_mercer(
    kernel: Kernel | str | Callable, X: ArrayLike, *, rtol: float = 1e-10
) -> MercerCheck:
    """Test whether a kernel's Gram matrix on some points is symmetric and positive semi-definite.

    A failure proves that the function is not a kernel. A pass holds for these points only.

    Parameters
    ----------
    kernel : Kernel, str or callable
        A kernel, the name of one with its default parameters, or a function of two sets of rows
        that returns their block of values.
    X : array-like or sparse matrix of shape (n_points, n_features)
        At most 5,000 points. For ``"precomputed"``, the Gram matrix itself.
    rtol : float, default=1e-10
        The allowance for rounding: asymmetry as a share of the largest entry, and a negative
        eigenvalue as a share of the largest in size. Values computed in float32 need about 1e-6.

    Returns
    -------
    MercerCheck

    Examples
    --------
    >>> import numpy as np
    >>> from svmcore import Kernel, check_mercer
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> bool(check_mercer(Kernel("rbf", gamma=0.5), X))
    True
    >>> check_mercer(Kernel("sigmoid", coef0=-1), X).positive_semidefinite
    False
    """
    if not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and under 1, not {rtol!r}.")
    if not isinstance(kernel, Kernel):
        kernel = Kernel(kernel)
    points = as_arguments(X) if callable(kernel.name) else as_points(X)
    if not 0 < count_rows(points) <= MAX_POINTS:
        raise ValueError(
            f"X has {count_rows(points):,} points, and check_mercer takes at least one and at "
            f"most {MAX_POINTS:,}. A sample of a larger set will do."
        )
    if kernel.name != "precomputed":
        gram = kernel(points, points)
    elif points.shape[0] == points.shape[1]:
        gram = points.toarray() if is_sparse(points) else points
    else:
        raise ValueError(f"A precomputed Gram matrix must be square; X has shape {points.shape}.")

    asymmetry = float(np.abs(gram - gram.T).max())
    eigenvalues = np.linalg.eigvalsh(gram / 2 + gram.T / 2)
    return MercerCheck(
        symmetric=bool(asymmetry <= rtol * np.abs(gram).max()),
        positive_semidefinite=bool(eigenvalues[0] >= -rtol * np.abs(eigenvalues).max()),
        eigenvalues=eigenvalues,
        asymmetry=asymmetry,
    )
