"""Guesses and a draw on the same hidden cells: their errors, and the rows that break a rule."""

import time
from collections.abc import Sequence

import numpy as np

import svmimpute

from ..guesses.protocol import SMALL_ROWS, Case, make_case
from ..tables import load, markdown
from .true_rules import share_broken, true_rules

AMOUNTS = tuple(
    f"amounts/{name}"
    for name in ("midwest", "schools", "colleges", "hitters", "farms", "budgets", "flights", "ames")
)
_COLUMNS = {
    "Score": "{:.3f}",
    "Absolute score": "{:.3f}",
    "Guessed rows that break a rule": "{:.1%}",
    "Drawn rows that do": "{:.1%}",
    "Seconds to guess": "{:.2f}",
}


def absolute_score(case: Case, filled: np.ndarray) -> float:
    """The mean absolute error over the median's, or the share wrong over the mode's."""
    ratios = []
    for j in np.flatnonzero(case.hidden.any(axis=0)):
        rows = case.hidden[:, j]
        truth, seen = case.truth[rows, j], case.truth[~rows, j]
        if case.n_levels[j]:
            mode = np.bincount(seen.astype(int)).argmax()
            ours, baseline = np.mean(filled[rows, j] != truth), np.mean(mode != truth)
        else:
            ours, baseline = (np.abs(x - truth).mean() for x in (filled[rows, j], np.median(seen)))
        if baseline > 0:
            ratios.append(ours / baseline)
    return float(np.mean(ratios))


def measure(case: Case, draws: bool, **options: object) -> list[float]:
    """One figure for each of the printed columns."""
    options |= {"categorical": case.categorical, "n_jobs": 1, "progress": False}
    rules, start = true_rules(case), time.process_time()
    filled = svmimpute.impute(case.holed, **options)
    seconds = time.process_time() - start
    drawn = svmimpute.draw(case.holed, 1, **options)[0] if draws else None
    return [
        case.score(filled),
        absolute_score(case, filled),
        share_broken(case, rules, filled),
        np.nan if drawn is None else share_broken(case, rules, drawn),
        seconds,
    ]


def standings(
    tables: Sequence[str],
    mechanism: str,
    masks: int,
    folder: str | None,
    draws: bool,
    **options: object,
) -> str:
    """A row for each table, averaged over the masks, and their mean."""
    results = {}
    for name in tables:
        frame = load(name, folder)
        cases = (make_case(frame, mechanism, mask, SMALL_ROWS) for mask in range(masks))
        figures = [measure(case, draws, **options) for case in cases]
        results[name.rpartition("/")[2]] = np.mean(figures, axis=0)
    results["**Mean**"] = np.mean(list(results.values()), axis=0)
    rows = ([name, *map(_shown, _COLUMNS.values(), figures)] for name, figures in results.items())
    return markdown(["Table", *_COLUMNS], rows)


def _shown(form: str, figure: float) -> str:
    return "" if np.isnan(figure) else form.format(figure)
