"""How the vector tiles are to compute a built-in kernel on given dense points.

Every choice here follows from the kernel and the points, never from timing, so results repeat.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmcore import _native
from svmcore._checks import Floats, find_range
from svmcore._forms import TileForm
from svmcore._kernels import OF_DISTANCE, Kernel, plain_form

# The golden ratio spreads the sample without falling in step with any period in the rows.
_SAMPLE = np.arange(64) * 0.6180339887 % 1


@dataclass(frozen=True, eq=False)
class Tiling:
    """A form, with what it means for each of the points."""

    form: TileForm
    squared_norms: Floats
    sensitivity: Floats
    """k(xᵢ, xⱼ) is computed to within the unit roundoff times sensitivityᵢ · sensitivityⱼ."""

    def __getitem__(self, rows: slice) -> "Tiling":
        return Tiling(self.form, self.squared_norms[rows], self.sensitivity[rows])

    @property
    def fits_float32(self) -> bool:
        return 1e-6 < find_range(self.sensitivity).most < 1e6


def plan_tiles(kernel: Kernel, X: Floats) -> Tiling:
    size = min(len(X), len(_SAMPLE))
    sample = X.take((_SAMPLE[:size] * len(X)).astype(np.intp), axis=0)
    centre = np.zeros(X.shape[1])
    if kernel.name in OF_DISTANCE:
        # The median removes an offset as the mean would, but also turns a column's commonest
        # value into zeros, as in one-hot columns, even after they have been standardised.
        centre = np.sort(sample.T.copy())[:, size // 2].copy()
    form = plain_form(kernel, centre)
    norms = _native.squared_distances(X, centre)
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
        sensitivity = find_sensitivity(kernel, form, norms)
    return Tiling(form, norms, sensitivity)


def find_sensitivity(kernel: Kernel, form: TileForm, norms: Floats) -> Floats:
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
