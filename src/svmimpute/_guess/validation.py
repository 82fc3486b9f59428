"""Held-out cells, and whether guesses at them beat the mean or mode by more than chance."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, rel_entr, stdtr

from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._inputs.factors import Factors
from .._models.target import Target
from .._models.training import Training
from .._runtime.tasks import unlocked_property
from .._types import Floats, Mask

_SURE_Z = 4.0  # high, because the race and the search take about ten looks at the same rows
_SURE_LOG_RATIO = 7.0  # about as strict as that, for a likelihood ratio
_CLEAR_Z, _CLEAR_SHARE = 2.5, 0.05  # a smaller lead in the race is often lost in tuning
_SHORT_TABLE = 300  # rows; with more, a relation that cannot be proved is too weak to matter
_RELATED_LEVEL = 1e-3  # low, since holes make the ratios larger than χ² says
_CLOSER = 0.8  # of the mean's absolute error; shrinking towards the median gains less
_FEW_ROWS = 50  # with fewer, a variance from fourth moments is too noisy to use


@dataclass(frozen=True, eq=False)
class Holdout:
    """One column's held-out cells, on which guesses are measured."""

    truth: Target
    encoding: NumberEncoding | LevelEncoding
    baseline: float
    """The mean or mode of the other rows."""
    test_of_relation: Callable[[], bool] | None
    """Whether all the rows show that the column depends on its inputs. None if that is known."""

    @classmethod
    def of(
        cls,
        truth: Target,
        rest: Target,
        encoding: NumberEncoding | LevelEncoding,
        test_of_relation: Callable[[], bool] | None = None,
    ) -> "Holdout":
        if truth.classes is None:
            baseline = float(np.average(rest.values, weights=rest.weights))
        else:
            baseline = float(np.bincount(rest.values.astype(np.intp), rest.weights).argmax())
        return cls(truth, encoding, baseline, test_of_relation)

    @cached_property
    def baseline_error(self) -> float:
        return self.error(np.full(len(self.truth.values), self.baseline))

    def error(self, guesses: Floats) -> float:
        """The RMSE in the column's own units, or the share wrong."""
        loss = float(self._losses(guesses) @ self._shares)
        if isinstance(self.encoding, NumberEncoding):
            return loss**0.5 * self.encoding.spread * self.encoding.unit
        return loss

    def beats_baseline(self, guesses: Floats) -> bool:
        error, baseline_error = self.error(guesses), self.baseline_error
        # A handful of rows cannot agree by many standard errors, but can pass a likelihood ratio.
        decisive = baseline_error * np.exp(-_SURE_LOG_RATIO / len(guesses))
        if self.truth.classes is None and error < decisive:
            return True
        better = error <= baseline_error
        if not better and getattr(self.encoding, "logs", None):
            # One large row can decide a squared error, and the mean would be absurd for the small.
            ours, plain = (np.abs(g - self.truth.values).mean() for g in (guesses, self.baseline))
            refuted = self.clearly_better(np.full(len(guesses), self.baseline), guesses)
            better = ours < (_CLOSER if refuted else 1) * plain
        return better and (self._agreement(guesses) > _SURE_Z or self._is_related)

    def claim(self, guesses: Floats) -> float:
        """The error to report. A gain that chance could explain is not claimed."""
        error = self.error(guesses)
        return error if self.beats_baseline(guesses) else max(error, self.baseline_error)

    def clearly_better(self, guesses: Floats, rival: Floats) -> bool:
        rival_losses = self._losses(rival) * self.truth.weights
        gains = rival_losses - self._losses(guesses) * self.truth.weights
        return bool(gains.sum() > _CLEAR_SHARE * rival_losses.sum() and _z(gains) > _CLEAR_Z)

    @unlocked_property
    def _is_related(self) -> bool:
        return self.test_of_relation is None or self.test_of_relation()

    @cached_property
    def _shares(self) -> Floats:
        return self.truth.weights / self.truth.weights.sum()

    def _losses(self, guesses: Floats) -> Floats:
        if isinstance(self.encoding, NumberEncoding):
            return (self.encoding.clip(guesses) - self.truth.values) ** 2
        return (guesses != self.truth.values).astype(np.float64)

    def _agreement(self, guesses: Floats) -> float:
        """The covariance of guess and truth, in its standard errors; classes count as one-hot."""
        truth, shares = self.truth.values, self._shares
        if self.truth.classes is None:
            return _z(shares * (guesses - shares @ guesses) * (truth - shares @ truth))
        said, meant = guesses.astype(np.intp), truth.astype(np.intp)
        if np.all(said == said[0]):
            return 0.0
        size = max(said.max(), meant.max()) + 1
        said_share, meant_share = np.bincount(said, shares, size), np.bincount(meant, shares, size)
        chance = said_share[meant] + meant_share[said] - said_share @ meant_share
        by_rows = _z(shares * ((said == meant) - chance))
        # Among many levels hits are rare, and that figure is only the root of their number.
        hits, expected = shares @ (said == meant), said_share @ meant_share
        surprise = rel_entr(hits, expected) + rel_entr(max(1 - hits, 0), 1 - expected)
        by_count = np.sqrt(2 * max(surprise, 0) / (shares @ shares)) if hits > expected else 0.0
        return max(by_rows, float(by_count))


def is_related(inputs: NDArray[np.float32], block: NDArray[np.float32], n_offered: int) -> bool:
    """Whether any input correlates with the target's block, allowing for the number offered.

    A hold-out is too small to show a weak relation that all the rows together leave in no doubt.
    The level of the test falls as rows grow, since a real relation then shows ever more clearly.
    """
    seen = ~np.isnan(inputs)
    counts = np.maximum(np.count_nonzero(seen, axis=0), 1)
    x = np.where(seen, inputs, np.float64(0))
    x = (x - x.sum(axis=0) / counts) * seen
    y = block - block.mean(axis=0, dtype=np.float64)
    variances = (x**2).sum(axis=0)[:, None] * (seen.T @ y**2) / counts[:, None]
    if len(y) >= _FEW_ROWS:  # rare levels and heavy tails make the normal-theory variance too small
        variances = np.maximum(variances, (x**2).T @ y**2)
    freedom = np.maximum(counts - 2, 1)[:, None]
    squared = np.minimum((x.T @ y) ** 2 / (variances * counts[:, None] + 1e-9), 1 - 1e-9)
    t = np.sqrt(freedom * squared / (1 - squared)) * (counts > 2)[:, None]
    p_value = 2 * stdtr(freedom[:, 0], -t.max(axis=1)).min()
    # A dozen rare rows that always coincide make only √12 standard errors. Their count tells more.
    high_x, high_y = (x > 0).astype(np.float32), (y > 0).astype(np.float32)
    both = high_x.T @ high_y
    expected = high_x.sum(axis=0)[:, None] * (seen.T @ high_y) / counts[:, None] + 1e-9
    surprise = np.where(both > expected, rel_entr(both, expected) - both + expected, 0)
    return bool(min(p_value, np.exp(-surprise.max())) * n_offered * y.shape[1] < 3 / len(y) ** 1.6)


def goes_with_holes(known: Mask, signals: Floats) -> bool:
    """Whether any signal, or its size, differs between the rows with an input and the others."""
    centred = signals - signals.mean(axis=0)
    terms = np.hstack([centred, np.abs(centred) - np.abs(centred).mean(axis=0)])
    seen = known.astype(np.float64)
    shares = seen.mean(axis=0)
    variances = np.outer(shares * (1 - shares), np.einsum("ij,ij->j", terms, terms))
    return bool(((seen.T @ terms) ** 2 > _SURE_Z**2 * variances + 1e-9).any())


def is_short_and_related(training: Training, columns: Iterable[int]) -> bool:
    """Whether the rows are too few to prove each relation, but prove most of these numbers' own."""
    dims = training.encoder.edges[[j for j in columns if not training.table.n_levels[j]]]
    n_rows, single = len(training.order), training.background.single
    if n_rows > _SHORT_TABLE or not 3 <= len(dims) <= n_rows / 3 or isinstance(single, Factors):
        return False
    covariance = single.marginal(dims).covariances[0]
    paired = n_rows * np.mean(~np.isnan(training.design.matrix[:, dims])) ** 2
    # Each one's likelihood ratio against independence of the rest, which is then about χ².
    ratios = (paired - len(dims) / 2) * np.log(
        np.diag(covariance) * np.diag(np.linalg.inv(covariance))
    )
    proved = np.count_nonzero(ratios > chdtri(len(dims) - 1, _RELATED_LEVEL))
    return bool(proved >= max(3, len(dims) / 2))  # one pair says nothing of the rest


def _z(terms: Floats) -> float:
    """A sum in units of its standard error, if its terms have mean zero."""
    size = np.sqrt(terms @ terms)
    return float(terms.sum() / size) if size > 1e-12 else 0.0
