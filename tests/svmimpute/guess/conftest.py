from dataclasses import dataclass

import numpy as np
import pytest

from svmimpute._coded import CodedTable, Plan
from svmimpute._guess import TableModel, fit_and_fill
from svmimpute._options.settings import Settings


@dataclass
class Filled:
    table: CodedTable
    model: TableModel
    values: np.ndarray

    def error(self, truth, column):
        """The RMSE or share wrong at a column's holes, over that of the mean or mode."""
        holes = self.table.holes[:, column]
        seen, guesses = truth[~holes, column], self.values[holes, column]
        true = truth[holes, column]
        if self.table.n_levels[column]:
            return np.mean(guesses != true) / np.mean(
                np.bincount(seen.astype(int)).argmax() != true
            )
        return np.sqrt(np.mean((guesses - true) ** 2) / np.mean((seen.mean() - true) ** 2))

    def score(self, truth):
        return np.mean([self.error(truth, j) for j in self.model.choices])


@pytest.fixture(scope="session")
def fill():
    """Fit and fill an array; `levels` maps each categorical column to its number of levels."""

    def fill(
        values,
        levels=(),
        *,
        targets=None,
        inputs=(),
        n_jobs=1,
        weights=None,
        not_applicable=None,
        **settings,
    ):
        columns = range(values.shape[1])
        n_levels = tuple(dict(levels).get(j, 0) for j in columns)
        table = CodedTable(values, n_levels, weights, not_applicable)
        if targets is None:
            targets = np.flatnonzero(table.holes.any(axis=0)).tolist()
        allowed = tuple(dict(inputs).get(j, tuple(k for k in columns if k != j)) for j in columns)
        plan = Plan(tuple(targets), allowed)
        return Filled(table, *fit_and_fill(table, plan, Settings(**settings), n_jobs=n_jobs))

    return fill


@pytest.fixture(scope="session")
def hide():
    """A copy of an array with a share of some columns' cells hidden at random."""

    def hide(truth, share=0.2, columns=slice(None), seed=1):
        hidden = np.zeros(truth.shape, dtype=bool)
        hidden[:, columns] = (np.random.default_rng(seed).random(truth.shape) < share)[:, columns]
        return np.where(hidden, np.nan, truth)

    return hide


@pytest.fixture(scope="session")
def curved():
    """Four numbers and a category of three levels, all curves of two hidden factors."""

    def curved(n_rows, seed=0):
        rng = np.random.default_rng(seed)
        u, v = rng.uniform(-2, 2, size=(2, n_rows))
        numbers = np.column_stack([u, u + v, np.sin(2 * u) + v, u * v])
        numbers += rng.normal(scale=0.1, size=numbers.shape)
        return np.column_stack([numbers, np.digitize(u - v, [-1, 1])])

    return curved
