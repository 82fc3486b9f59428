"""Contenders on the same hidden cells: their scores, their times and the tables that show them."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import svmimpute

from ..tables import load, markdown
from .peers import PEERS
from .protocol import Case, make_case

PLAIN_STRATEGIES = ("complete_rows", "mean_mode", "drop_columns")


def ours(case: Case, **settings: object) -> np.ndarray:
    return svmimpute.impute(
        case.holed, categorical=case.categorical, n_jobs=1, progress=False, **settings
    )


CONTENDERS: dict[str, Callable[[Case], np.ndarray]] = {
    "svmimpute": ours,
    "svmimpute-fast": partial(ours, effort="fast"),
    "svmimpute-thorough": partial(ours, effort="thorough"),
    **{name: partial(ours, strategy=name) for name in ("conditional", *PLAIN_STRATEGIES)},
    **PEERS,
}


@dataclass(frozen=True)
class Suite:
    title: str
    tables: Sequence[str]
    contenders: Sequence[str]
    mechanism: str = "mcar"
    rows: int | None = None


@dataclass(frozen=True)
class Standings:
    """Contenders by tables, averaged over the masks."""

    suite: Suite
    scores: np.ndarray
    seconds: np.ndarray

    def __str__(self) -> str:
        names, tables = list(self.suite.contenders), self.suite.tables
        rows = [[t, *_bold_best(row)] for t, row in zip(tables, self.scores.T, strict=True)]
        rows.append(["**Score**", *_bold_best(self.scores.mean(axis=1), digits=4)])
        rows.append(["Seconds", *(f"{total:.1f}" for total in self.seconds.sum(axis=1))])
        if "lightgbm" in names:
            peer = self.seconds[names.index("lightgbm")]
            total = self.seconds.sum(axis=1) / peer.sum()
            typical = np.exp(np.log(self.seconds / peer).mean(axis=1))
            rows.append(["Time over LightGBM's, in total", *(f"{x:.2f}" for x in total)])
            rows.append(["The same, geometric mean", *(f"{x:.2f}" for x in typical)])
        return markdown(["Table", *names], rows)


class Ledger:
    """Each run's score and seconds. With a file, a later run may reuse those of slow peers."""

    def __init__(self, path: Path | None, reused: Sequence[str]) -> None:
        self._path, self._reused = path, reused
        self._entries = json.loads(path.read_text()) if path and path.exists() else {}
        self._fresh: set[str] = set()

    def result(self, contender: str, label: str, case: Case) -> list[float]:
        key = f"{contender} {label}"
        if key not in self._fresh and not (contender in self._reused and key in self._entries):
            start = time.process_time()
            filled = CONTENDERS[contender](case)
            seconds = time.process_time() - start
            self._entries[key] = [case.score(filled), seconds]
            self._fresh.add(key)
            if self._path:
                self._path.write_text(json.dumps(self._entries, indent=0))
        return self._entries[key]


def hold(suite: Suite, n_masks: int, folder: str | None, ledger: Ledger) -> Standings:
    results = np.zeros((2, len(suite.contenders), len(suite.tables)))
    for t, table in enumerate(suite.tables):
        frame = load(table, folder)
        for mask in range(n_masks):
            case = make_case(frame, suite.mechanism, mask, suite.rows)
            label = f"{table} {suite.mechanism} {mask} {suite.rows}"
            for c, contender in enumerate(suite.contenders):
                results[:, c, t] += ledger.result(contender, label, case)
    return Standings(suite, *(results / n_masks))


def plot(standings: Standings, path: Path) -> None:
    """Score against time, one point for each contender."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import ScalarFormatter

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    names = standings.suite.contenders
    seconds, scores = standings.seconds.sum(axis=1), standings.scores.mean(axis=1)
    efforts = sorted((i for i, n in enumerate(names) if n not in PEERS), key=seconds.__getitem__)
    axes.plot(seconds[efforts], scores[efforts], color="tab:blue", linewidth=1)
    for rank, i in enumerate(np.argsort(seconds)):
        name, point = names[i], (seconds[i], scores[i])
        colour = "dimgrey" if name in PEERS else "tab:blue"
        axes.plot(*point, "o", color=colour)
        rise = 7 if rank == 0 or (name in PEERS and rank % 2) else -14
        axes.annotate(name, point, (0, rise), textcoords="offset points", ha="center", color=colour)
    axes.set(
        title=standings.suite.title,
        xscale="log",
        xlabel="Seconds for all the tables, one thread",
        ylabel="Error over that of the mean or mode",
    )
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.margins(x=0.12, y=0.12)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def _bold_best(scores: np.ndarray, digits: int = 3) -> list[str]:
    return [f"**{s:.{digits}f}**" if s == scores.min() else f"{s:.{digits}f}" for s in scores]
