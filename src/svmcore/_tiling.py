"""How the vector tiles are to compute a built-in kernel on given dense points.

Every choice here follows from the kernel and the points, never from timing, so results repeat.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, Indices
from svmcore._kernels import OF_DISTANCE, Kernel

_SAMPLE_SIZE = 64
_LOG2_E = math.log2(math.e)


@dataclass(frozen=True, eq=False)
class TileForm:
    """The tiles see scale · (x − centre), and pass a dot product or distance through a link."""

    link: str
    centre: Floats
    scale: float
    bias: float = 0.0
    degree: int = 1
    n_nonzero: float | None = None
    """The usual number of non-zeros in a centred point, where it pays to skip the zeros."""

    @property
    def sparse(self) -> bool:
        return self.n_nonzero is not None

    @property
    def is_linear(self) -> bool:
        """Whether a sum of kernel rows is the row of one point, so that none need be kept."""
        return self.link == "power" and self.degree == 1 and self.bias == 0

    @property
    def work(self) -> float:
        """The cost of one kernel value, in multiply-adds."""
        if self.n_nonzero is not None:
            return 16 + 1.5 * self.n_nonzero
        return 16 + len(self.centre) * (1 if self.link in ("power", "tanh", "gaussian_dot") else 2)


@dataclass(frozen=True, eq=False)
class Tiling:
    """A form, with what it means for each of the points."""

    form: TileForm
    squared_norms: Floats
    sensitivity: Floats
    """k(xᵢ, xⱼ) is computed to within the unit roundoff times sensitivityᵢ · sensitivityⱼ."""
    fits_float32: bool

    def _subset(self, rows: Indices) -> "Tiling":
        return Tiling(
            self.form, self.squared_norms[rows], self.sensitivity[rows], self.fits_float32
        )


def plan_tiles(kernel: Kernel, X: Floats) -> Tiling:
    # The golden ratio spreads the sample without falling in step with any period in the rows.
    size = min(len(X), _SAMPLE_SIZE)
    sample = X[(np.arange(size) * 0.6180339887 % 1 * len(X)).astype(np.intp)]
    centre = np.zeros(X.shape[1])
    if kernel.name in OF_DISTANCE:
        # The median removes an offset as the mean would, but also turns a column's commonest
        # value into zeros, as in one-hot columns, even after they have been standardised.
        centre = np.sort(sample, axis=0)[size // 2].copy()
    form = _plain_form(kernel, centre)
    norms = _native.Points(X, None, form).squared_norms()
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if form.link == "gaussian_dot":
            # |x|² + |z|² − 2 x·z cancels when points lie many kernel widths from the centre.
            spread = kernel.gamma * norms
            if not (spread.max() < 1e4 and spread.sum() < 16 * len(X)):
                form = replace(form, link="gaussian_distance")
        if form.link in ("power", "tanh", "gaussian_dot"):
            n_nonzero = np.count_nonzero(sample != centre) / size
            # Skipping zeros reads a panel once a point, which is slower once it outgrows L1.
            if n_nonzero < len(centre) * (0.6 if len(centre) <= 128 else 0.3):
                form = replace(form, n_nonzero=n_nonzero)
        sensitivity = _sensitivity(kernel, form, norms)
    return Tiling(form, norms, sensitivity, bool(1e-6 < sensitivity.max() < 1e6))


def _plain_form(kernel: Kernel, centre: Floats) -> TileForm:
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


def _sensitivity(kernel: Kernel, form: TileForm, norms: Floats) -> Floats:
    """Six roundoffs cover the link and the sum over rows; the rest grows with the point's size."""
    chain = math.sqrt(len(form.centre) if form.n_nonzero is None else form.n_nonzero) / 2
    if form.link == "power":
        size = (form.scale**2 * norms + 2 * abs(form.bias)) ** (form.degree / 2)
        return size * math.sqrt(6 + form.degree * (2 + chain))
    if form.link in ("tanh", "gaussian_dot"):
        size = kernel.gamma * norms + 2 * abs(form.bias)
        return math.sqrt(6) + size * ((1 + chain) / math.sqrt(6))
    base = math.sqrt(6 + chain / 2)
    if form.link == "inverse_root":
        return (base + np.sqrt(norms) * (2 / base / kernel.imq_c)) / math.sqrt(kernel.imq_c)
    return base + np.sqrt(norms) * (2 / base * form.scale)
