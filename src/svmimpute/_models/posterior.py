"""A regression's slopes and their posterior, however few the rows are beside the inputs."""

from dataclasses import dataclass

import numpy as np

from .._types import Floats

_LEAST_PENALTY = 0.01  # in rows: copes with collinear inputs, and leaves an exact relation exact
_MOST_ROUNDS = 6  # enough for one strong input to stand out among twice as many as there are rows
_SETTLED = 0.1  # degrees of freedom; a round that would move fewer changes no draw
_LEAST_SPREAD = 0.1  # a rarer level's slope is no likelier to be large than a common one's


@dataclass(frozen=True, eq=False)
class Ridge:
    """The slopes share a normal prior, learnt from them; one too strong for it gets its own.

    With p inputs and n rows, the prior lets the inputs explain at least n ÷ p times the noise.
    So slopes are shrunk by at most about (p ÷ n)², which is nothing in a long table, and what is
    shrunk away comes back as uncertainty, in `draw`.
    """

    slopes: Floats
    inverse: Floats
    penalties: Floats
    n: int
    df: float
    """Rows less the effective number of coefficients."""

    @classmethod
    def fit(cls, gram: Floats, along: Floats, total: float, n: int) -> "Ridge":
        """From X'X, X'y and y'y, centred and per row."""
        p, spreads = len(gram), np.diag(gram)
        units, least = np.maximum(spreads, _LEAST_SPREAD), n / max(p, 1) ** 2
        common, priors = least, np.full(p, least)
        for _ in range(_MOST_ROUNDS):
            penalties = np.maximum(units / priors, _LEAST_PENALTY) / n
            inverse = np.linalg.inv(gram + np.diag(penalties))
            shares = 1 - penalties * np.diag(inverse)  # of a degree of freedom, for each slope
            slopes, df = inverse @ along, max(n - 1 - shares.sum(), 0.5)
            left = total - float(np.vdot(slopes, 2 * along - gram @ slopes))
            noise = max(left * n / df, 1e-12 * total) + 1e-300
            squares = (slopes**2).sum(axis=1) * units / noise
            # Of p slopes from the common prior, chance takes the largest about so far.
            strong = squares > 2 * np.log(p + 1) * common * shares
            common = max(least, squares[~strong].sum() / (shares[~strong].sum() + 1e-9))
            before, priors = priors, common + squares * strong
            if np.abs(1 - before / priors) @ (shares * (1 - shares)) < _SETTLED:
                break
        # An input that never varies among the donors has no slope to be unsure of.
        return cls(slopes, inverse, penalties * (spreads > 1e-12), n, df)

    def noise(self, residuals: Floats, rng: np.random.Generator) -> Floats:
        """The residuals at a size drawn from the posterior of the errors' variance.

        A fit leaves them too small by df ÷ n. Resampling shows the doubt of a variance from n
        rows, and the χ² adds what is lost with the other degrees of freedom.
        """
        freedom = self.n * max(self.df, 1) / max(self.n - self.df, 1)
        return residuals * np.sqrt(self.n / self.df * freedom / rng.chisquare(freedom))

    def draw(self, along: Floats, variances: Floats, rng: np.random.Generator) -> Floats:
        """Slopes from the posterior, given X'y for signals that resampled noise has moved."""
        sizes = np.sqrt(self.penalties[:, None] * variances / self.n)
        return self.inverse @ (along + sizes * rng.standard_normal(along.shape))
