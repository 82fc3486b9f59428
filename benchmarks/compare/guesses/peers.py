"""The imputers that people use today. Each takes a case and returns its table filled."""

import warnings

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

from .protocol import Case, mean_or_mode


def miss_forest(case: Case) -> np.ndarray:
    """Stekhoven and Bühlmann's method: sweep until the change grows for both kinds of column."""
    is_category = np.array(case.n_levels) > 0
    order = [j for j in np.argsort(case.hidden.sum(axis=0)) if case.hidden[:, j].any()]
    kinds = np.array([(~is_category[order]).any(), is_category[order].any()])
    filled = mean_or_mode(case.holed, case.n_levels)
    last_change = np.full(2, np.inf)
    for _ in range(10):
        before = filled.copy()
        for j in order:
            kind = RandomForestClassifier if is_category[j] else RandomForestRegressor
            forest = kind(100, max_features="sqrt", random_state=0)
            inputs, rows = np.delete(filled, j, axis=1), case.hidden[:, j]
            filled[rows, j] = forest.fit(inputs[~rows], filled[~rows, j]).predict(inputs[rows])
        moved = filled - before
        change = np.array([np.sum(moved[:, ~is_category] ** 2), np.sum(moved[:, is_category] != 0)])
        if np.all((change >= last_change)[kinds]):
            return before
        last_change = change
    return filled


def boosting(case: Case, early_stopping: bool = False, threads: int = 1) -> np.ndarray:
    """One LightGBM model a column, with its native missing values and categories."""
    holed = case.holed
    filled = holed.copy()
    for j in np.flatnonzero(case.hidden.any(axis=0)):
        rows, levels = case.hidden[:, j], case.n_levels[j]
        inputs = np.delete(holed, j, axis=1)
        categories = np.flatnonzero(np.delete(case.n_levels, j)).tolist()
        params = {"learning_rate": 0.06, "feature_fraction": 0.7, "verbose": -1}
        params["num_threads"] = threads
        if levels > 2:
            params |= {"objective": "multiclass", "num_class": levels}
        else:
            params |= {"objective": "binary" if levels else "regression"}
        X, y = inputs[~rows], holed[~rows, j]
        if early_stopping:
            held = np.arange(len(y)) % 7 == 0
            train = lightgbm.Dataset(X[~held], y[~held], categorical_feature=categories)
            model = lightgbm.train(
                params,
                train,
                1000,
                valid_sets=[train.create_valid(X[held], y[held])],
                callbacks=[lightgbm.early_stopping(30, verbose=False)],
            )
        else:
            model = lightgbm.train(
                params, lightgbm.Dataset(X, y, categorical_feature=categories), 100
            )
        guess = model.predict(inputs[rows], num_threads=threads)
        filled[rows, j] = guess.argmax(axis=1) if levels > 2 else guess > 0.5 if levels else guess
    return filled


def neighbours(case: Case) -> np.ndarray:
    return _on_numbers(KNNImputer(n_neighbors=10), case)


def iterative(case: Case) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return _on_numbers(IterativeImputer(random_state=0), case)


def _on_numbers(imputer: KNNImputer | IterativeImputer, case: Case) -> np.ndarray:
    """Run an imputer that knows only numbers on standardised and one-hot columns."""
    holed = case.holed
    mean, spread = np.nanmean(holed, axis=0), np.nanstd(holed, axis=0)
    spread[spread == 0] = 1
    blocks = [
        np.where(case.hidden[:, [j]], np.nan, holed[:, [j]] == np.arange(levels))
        if levels
        else (holed[:, [j]] - mean[j]) / spread[j]
        for j, levels in enumerate(case.n_levels)
    ]
    ends = np.cumsum([block.shape[1] for block in blocks])
    blocks = np.split(imputer.fit_transform(np.hstack(blocks)), ends[:-1], axis=1)
    return np.column_stack(
        [
            block.argmax(axis=1) if case.n_levels[j] else block[:, 0] * spread[j] + mean[j]
            for j, block in enumerate(blocks)
        ]
    )


PEERS = {
    "lightgbm": boosting,
    "lightgbm-early": lambda case: boosting(case, early_stopping=True),
    "missforest": miss_forest,
    "knn": neighbours,
    "iterative": iterative,
}
