"""How far a completed table lies from the true one, as a distribution of rows."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import euclidean_distances

import svmimpute

from ..guesses.protocol import Case, make_case
from ..tables import load, markdown
from . import mice

ROWS = 2000


def compare(
    names: list[str], data: str, masks: int, chains: int, peers: list[str], keep: Path | None
) -> str:
    """A table of mean distances, with each method's seconds for one mask of all the tables."""
    seconds: Counter[str] = Counter()

    def distances(cases: list[Case], method: str) -> np.ndarray:
        frames = [as_frame(case) for case in cases]
        if method == "svmimpute":
            started = time.perf_counter()
            done = [
                list(svmimpute.draw(frame, chains, n_jobs=1, random_state=mask, progress=False))
                for mask, frame in enumerate(frames)
            ]
            taken = time.perf_counter() - started
        else:
            done, taken = mice.complete(frames, method, chains)
        seconds[method] += taken / masks
        pairs = zip(cases, done, strict=True)
        return np.array([energy_distance(c, t.to_numpy(float)) for c, each in pairs for t in each])

    means = []
    for name in names:
        frame = load(name, data)
        cases = [make_case(frame, "mar", mask, ROWS) for mask in range(masks)]
        theirs = [
            mice.kept(keep, f"energy {p} {name} {masks} {chains}", partial(distances, cases, p))
            for p in peers
        ]
        means.append(np.mean([distances(cases, "svmimpute"), *theirs], axis=1))
    overall = np.exp(np.log(means).mean(axis=0))
    rows = [
        [name, *(f"{value:.2f}" for value in (*row, *(row[0] / row[1:])))]
        for name, row in zip([*names, "geometric mean"], [*means, overall], strict=True)
    ]
    if all(peer in seconds for peer in peers):
        times = [f"{seconds[method]:.1f}" for method in ("svmimpute", *peers)]
        ratios = [f"{seconds['svmimpute'] / seconds[peer]:.2f}" for peer in peers]
        rows.append(["seconds a mask", *times, *ratios])
    header = ["Table", "svmimpute", *(f"mice `{p}`" for p in peers), *(f"÷ `{p}`" for p in peers)]
    return markdown(header, rows)


def as_frame(case: Case) -> pd.DataFrame:
    """The table with its holes, and its categories typed as such."""
    frame = pd.DataFrame(case.holed, columns=[f"c{j}" for j in range(len(case.n_levels))])
    for j in case.categorical:
        codes = frame[f"c{j}"].fillna(-1).astype(int)
        frame[f"c{j}"] = pd.Categorical.from_codes(codes, range(case.n_levels[j]))
    return frame


def energy_distance(case: Case, completed: np.ndarray) -> float:
    """2E‖a − b‖ − E‖a − a'‖ − E‖b − b'‖ on standardised, one-hot rows, times the row count."""
    a, b = (_points(values, case) for values in (case.truth, completed))
    between, within_a, within_b = (
        euclidean_distances(*pair).mean() for pair in ((a, b), (a,), (b,))
    )
    return float(len(a) * (2 * between - within_a - within_b))


def _points(values: np.ndarray, case: Case) -> np.ndarray:
    return np.column_stack(
        [
            np.eye(levels)[column.astype(int)]
            if levels
            else (column - true.mean()) / (true.std() or 1.0)
            for column, true, levels in zip(values.T, case.truth.T, case.n_levels, strict=True)
        ]
    )
