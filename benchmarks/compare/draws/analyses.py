"""A simulated study, and the analyses that its author would run on each completed table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit


@dataclass(frozen=True)
class Scenario:
    """A way to make a table with holes, and an analysis whose true result is known."""

    name: str
    simulate: Callable[[np.random.Generator], pd.DataFrame]
    analyse: Callable[[pd.DataFrame], Any]
    """Gives a fit that `pool` reads. Its first coefficient is judged."""
    truth: float
    m: int = 5
    controls: Mapping[str, Any] = field(default_factory=dict)
    """What `draw` is told of the table."""
    for_mice: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy
    """The table as a careful user would prepare it for mice."""


@dataclass(frozen=True)
class Estimate:
    """One quantity in the form of a fitted model, and many times quicker than statsmodels."""

    value: float
    variance: float
    df_resid: float

    @property
    def params(self) -> np.ndarray:
        return np.array([self.value])

    def cov_params(self) -> np.ndarray:
        return np.array([[self.variance]])


def regression(
    terms: Callable[[pd.DataFrame], list], logistic: bool = False
) -> Callable[[pd.DataFrame], Estimate]:
    """The first coefficient in a regression of y on the terms and an intercept."""

    def analyse(table: pd.DataFrame) -> Estimate:
        y = table["y"].to_numpy(float)
        X = np.column_stack([*terms(table), np.ones(len(y))]).astype(float)
        df = len(y) - X.shape[1]
        if not logistic:
            inverse = np.linalg.inv(X.T @ X)
            coef = inverse @ X.T @ y
            return Estimate(coef[0], inverse[0, 0] * np.sum((y - X @ coef) ** 2) / df, df)
        coef = np.zeros(X.shape[1])
        for _ in range(12):
            chance = expit(X @ coef)
            inverse = np.linalg.inv(X.T * (chance * (1 - chance)) @ X)
            coef += inverse @ X.T @ (y - chance)
        return Estimate(coef[0], inverse[0, 0], df)

    return analyse


def mean(values: Any) -> Estimate:
    values = np.asarray(values, float)
    return Estimate(values.mean(), values.var(ddof=1) / len(values), len(values) - 1)
