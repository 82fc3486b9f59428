"""Whether the fills of a skewed amount keep its mean, and its draws its share of zeros."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import expit

import svmimpute

from ..tables import markdown

_ROWS = 1000

Amount = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""From two inputs to the amounts, and to their means given those inputs."""


def _log_normal(spread: Callable[[np.ndarray], np.ndarray | float]) -> Amount:
    def amount(x: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        logs = 0.8 * x[0] + 0.5 * np.sin(2 * x[1])
        return np.exp(logs + spread(x) * rng.normal(size=_ROWS)), np.exp(logs + spread(x) ** 2 / 2)

    return amount


def _pareto(x: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    least = np.exp(0.5 * x[0])
    return least * (1 + rng.pareto(2.5, _ROWS)), least * 2.5 / 1.5


def _gamma(x: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    mean = 1 + np.exp(x[0]) + x[1] ** 2
    return rng.gamma(0.7, mean / 0.7), mean


def _chance(x: np.ndarray, shift: float) -> np.ndarray:
    return expit(shift + x[0] + x[1])


def _with_zeros(shift: float) -> Amount:
    def amount(x: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        values, means = _log_normal(lambda _: 0.7)(x, rng)
        return values * (rng.random(_ROWS) < _chance(x, shift)), means * _chance(x, shift)

    return amount


AMOUNTS = {
    "Log-normal, noise 0.3": _log_normal(lambda _: 0.3),
    "Log-normal, noise 1": _log_normal(lambda _: 1.0),
    "Log-normal, noise from 0.2 to 1.2": _log_normal(lambda x: 0.2 + expit(2 * x[1])),
    "Pareto, index 2.5": _pareto,
    "Gamma, shape 0.7": _gamma,
    "Half zeros": _with_zeros(0),
    "Four fifths zeros": _with_zeros(-2),
}


def _tables(amount: Amount, repeats: int) -> Iterator[tuple[Any, ...]]:
    """Larger amounts are hidden more often, and so is a tenth of the second input."""
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(2, _ROWS))
        values, means = amount(x, rng)
        rows = rng.random(_ROWS) < expit(0.5 * x[0] - 1)
        table = np.column_stack([np.where(rows, np.nan, values), *x])
        table[rng.random(_ROWS) < 0.1, 2] = np.nan
        # The observed amounts' luck has mean zero, so taking it off the fills only removes noise.
        luck = values[~rows].mean() / means[~rows].mean() - 1
        yield table, rows, values[rows], means[rows].mean(), luck


def skewed(repeats: int) -> str:
    lines = []
    for name, amount in AMOUNTS.items():
        figures = []
        for seed, (table, rows, truth, mean, luck) in enumerate(_tables(amount, repeats)):
            how = {"columns": [0], "n_jobs": 1, "progress": False, "random_state": seed}
            guessed = svmimpute.impute(table, **how)[rows, 0]
            drawn = svmimpute.draw(table, 1, **how)[0][rows, 0]
            zeros = np.mean(drawn == 0) - np.mean(truth == 0)
            figures.append([*(fills.mean() / mean - 1 - luck for fills in (guessed, drawn)), zeros])
        found, errors = np.mean(figures, axis=0), np.std(figures, axis=0, ddof=1) / np.sqrt(repeats)
        cells = [f"{value:+.1%} ± {error:.1%}" for value, error in zip(found, errors, strict=True)]
        lines.append([name, *cells[:2], f"{found[2]:+.3f} ± {errors[2]:.3f}" * bool(errors[2])])
    return markdown(
        ["Amount", "Mean of guesses", "Mean of draws", "Share of zeros in draws"], lines
    )
