"""Two protocols of their own: tables of a hundred rows, and the one of DiffPuter's paper."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from ..tables import load, markdown
from .contest import ours
from .protocol import Case, make_case

TINY = ("concrete", "airfoil", "california", "wine_white", "magic", "letter")
_TINY_ROWS, _SAMPLES = 100, 10
PUBLISHED = {"california": 0.571, "magic": 0.673, "letter": 0.481}
_HIDDEN, _COMPLETE, _ROWS_USED = 0.3, 0.3, 0.7


def tiny_cases(table: str, folder: str | None) -> Iterator[Case]:
    """Disjoint samples of a table's numeric columns."""
    frame = load(table, folder).dropna().select_dtypes("number")
    for sample in range(_SAMPLES):
        yield make_case(frame.iloc[sample * _TINY_ROWS :], "mcar", sample, _TINY_ROWS)


def extra_trees(case: Case) -> np.ndarray:
    trees = ExtraTreesRegressor(40, max_features=0.5, random_state=0)
    return IterativeImputer(trees, max_iter=3, tol=0, random_state=0).fit_transform(case.holed)


def tiny(tables: Sequence[str], folder: str | None) -> str:
    rows = []
    for table in tables:
        cases = tiny_cases(table, folder)
        own, peer = np.mean([[c.score(ours(c)), c.score(extra_trees(c))] for c in cases], axis=0)
        rows.append([table, f"{own:.3f}", f"{peer:.3f}", f"{own / peer:.3f}"])
    return markdown(["Table", "svmimpute", "Extra trees", "Ratio"], rows)


def published_case(table: str, mask: int, folder: str | None) -> Case:
    """Some columns stay complete and drive logistic holes in the rest."""
    truth = load(table, folder).select_dtypes("number").to_numpy(float)
    truth = truth[: int(_ROWS_USED * len(truth))]
    rng, n_columns = np.random.default_rng(mask), truth.shape[1]
    complete, rest = np.split(rng.permutation(n_columns), [max(1, int(_COMPLETE * n_columns))])
    drive = truth[:, complete] @ rng.normal(size=(len(complete), len(rest)))
    hidden = np.zeros(truth.shape, bool)
    for j, scores in zip(rest, ((drive - drive.mean(axis=0)) / drive.std(axis=0)).T, strict=True):
        rate = _HIDDEN / (1 - _COMPLETE)
        shift = brentq(lambda b, s=scores, rate=rate: expit(s + b).mean() - rate, -50, 50)
        hidden[:, j] = rng.random(len(truth)) < expit(scores + shift)
    return Case(truth, (0,) * n_columns, hidden)


def pooled_rmse(case: Case, filled: np.ndarray) -> float:
    errors = (filled - case.truth) / np.nanstd(case.holed, axis=0)
    return float(np.sqrt(np.mean(errors[case.hidden] ** 2)))


def published(n_masks: int, folder: str | None) -> str:
    rows = []
    for table, figure in PUBLISHED.items():
        cases = (published_case(table, mask, folder) for mask in range(n_masks))
        errors = [pooled_rmse(case, ours(case)) for case in cases]
        spread = np.std(errors, ddof=1) / np.sqrt(n_masks) if n_masks > 1 else np.nan
        rows.append([table, f"{np.mean(errors):.3f}", f"{spread:.3f}", f"{figure:.3f}"])
    return markdown(["Table", "svmimpute", "Standard error", "DiffPuter, as published"], rows)
