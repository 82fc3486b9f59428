"""The table-wide model that stands in for holes in inputs, and fills columns without an SVM."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._types import Floats, Indices, Mask
from .factors import Factors
from .gaussian import Gaussian

_WIDEST = 512  # a full covariance costs the cube of this; past it each model fits its own
_NARROW_BLOCK = 4  # a hole in a wider block would make its row's cost soar
_MIXTURE_WIDTH = 32  # past this, the mixture costs more than the SVMs and gains little
_ROWS_A_COMPONENT_AND_DIM = 8  # with fewer, a component's covariance is mostly noise
_TRIAL_ROWS = 5000  # enough hidden cells to see the least gain
_LEAST_GAIN, _FULL_GAIN = 0.005, 0.03  # between these, the mixture's weight rises from 0 to 1


@dataclass(frozen=True, eq=False)
class Background:
    """One Gaussian over the design, giving way on the narrow blocks to a better mixture.

    A mixture follows curves and clusters, but its cost goes with the cube of a row's holes, so
    long one-hot blocks stay out of it.
    """

    single: Gaussian | Factors
    mixture: Gaussian | None
    mixed: Mask
    """For each design column, whether the mixture covers it."""
    trust: float
    """The mixture's weight there. It grows with the gain, so that no near tie swings the fills."""

    @classmethod
    def fit(
        cls, widths: Indices, design: NDArray[np.float32], weights: Floats, components: int
    ) -> "Background":
        """Fit both, with at most so many components, and compare them on hidden cells.

        `widths` has the number of design columns in each block.
        """
        single = (Factors if design.shape[1] > _WIDEST else Gaussian).fit(design, weights)
        plain = cls(single, None, np.zeros(design.shape[1], dtype=bool), 0.0)
        mixed = np.repeat(widths <= _NARROW_BLOCK, widths)
        if not 2 <= mixed.sum() <= _MIXTURE_WIDTH:
            return plain
        components = min(components, len(design) // (_ROWS_A_COMPONENT_AND_DIM * mixed.sum()))
        if components < 2:
            return plain

        # One cell is hidden in each of some rows: few enough that the mixture can be kept as it is.
        rng = np.random.default_rng(0)
        rows = rng.choice(len(design), min(_TRIAL_ROWS, len(design) // 3), replace=False)
        columns = rng.choice(np.flatnonzero(widths <= _NARROW_BLOCK), len(rows))
        hidden = np.repeat(np.arange(len(widths)), widths) == columns[:, None]
        truth, trial = design[rows], np.where(hidden, np.nan, design[rows])
        narrow = design[:, mixed]
        narrow[rows] = trial[:, mixed]
        start = single.marginal(np.flatnonzero(mixed))
        if not isinstance(start, Gaussian):
            start = Gaussian.fit(narrow, weights)
        mixture = start.mixture(narrow, weights, int(components))
        single_error, mixture_error = (
            np.sqrt(np.nansum((filled - truth[:, mixed]) ** 2, axis=0)).sum()
            for filled in (single.fill(trial)[:, mixed], mixture.fill(trial[:, mixed]))
        )
        gain = 1 - mixture_error / single_error if single_error else 0.0
        trust = float(np.interp(gain, [_LEAST_GAIN, _FULL_GAIN], [0, 1]))
        return cls(single, mixture, mixed, trust) if trust else plain

    @property
    def is_rough(self) -> bool:
        return isinstance(self.single, Factors)

    def marginal(self, dims: Indices) -> "Background":
        mixed = self.mixed[dims]
        if self.mixture is None or not mixed.any():
            return Background(self.single.marginal(dims), None, mixed, 0.0)
        places = (np.cumsum(self.mixed) - 1)[dims[mixed]]
        return Background(
            self.single.marginal(dims), self.mixture.marginal(places), mixed, self.trust
        )

    def condition(self, design: NDArray[np.float32]) -> NDArray[np.floating]:
        """Two arrays: each cell's mean, and its variance, given the observed cells of its row."""
        if self.mixture is not None and self.trust == 1 and self.mixed.all():
            return self.mixture.condition(design)
        moments = self.single.condition(design)
        if self.mixture is not None:
            self.mixture.conditioner.blend(design, np.flatnonzero(self.mixed), moments, self.trust)
        return moments
