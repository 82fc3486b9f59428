"""A business survey with real holes and real errors, under the rules that its office wrote."""

import warnings

import numpy as np
import pandas as pd
from scipy.optimize import linprog

import svmimpute

from ..tables import load, markdown

SUMS = {
    "turnover + other == total": {"turnover": 1, "other": 1, "total": -1},
    "total - costs == profit": {"total": 1, "costs": -1, "profit": -1},
}
LIMITS = {
    "wages <= costs": {"wages": 1, "costs": -1},
    **{f"{name} >= 0": {name: -1} for name in ("staff", "turnover", "other", "wages")},
}
_NAMES = {
    "other.rev": "other",
    "total.rev": "total",
    "staff.costs": "wages",
    "total.costs": "costs",
}


def retailers(folder: str | None, masks: int) -> str:
    """First the table as it is, and then with a fifth of its cells hidden as well."""
    table = load("amounts/retailers", folder).rename(columns=_NAMES)
    numbers = table.select_dtypes("number").columns
    sums, limits = (
        pd.DataFrame([*rules.values()], columns=numbers).fillna(0).to_numpy(float)
        for rules in (SUMS, LIMITS)
    )
    options = {"rules": [*SUMS, *LIMITS], "n_jobs": 1, "progress": False}

    def broken(filled: pd.DataFrame) -> np.ndarray:
        x = filled[numbers].to_numpy()
        return (np.abs(x @ sums.T) > 1e-6).any(axis=1) | (x @ limits.T > 1e-6).any(axis=1)

    def is_possible(row: np.ndarray) -> bool:
        cells = [(None, None) if np.isnan(x) else (x, x) for x in row]
        zeros = [np.zeros(len(each)) for each in (row, limits, sums)]
        return linprog(zeros[0], limits, zeros[1], sums, zeros[2], cells).success

    rows = []
    for mask in range(masks + 1):
        holed = table.mask(np.random.default_rng(mask).random(table.shape) < 0.2 * bool(mask))
        possible = np.array([is_possible(row) for row in holed[numbers].to_numpy()])
        with warnings.catch_warnings(action="ignore"):  # of the rows that cannot keep them
            guess, draws = svmimpute.impute(holed, **options), svmimpute.draw(holed, **options)
        counts = [sum((broken(t) & possible).sum() for t in each) for each in ([guess], draws)]
        rows.append([f"Mask {mask}" if mask else "Real holes", possible.sum(), *counts])
    header = [
        "Holes",
        "Rows that can keep the rules",
        "Guessed rows that do not",
        "Drawn rows, of 5 tables",
    ]
    return markdown(header, rows)
