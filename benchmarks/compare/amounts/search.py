"""The search for rules: how often it finds one in noise, and its share of a run's time."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

import svmimpute
from svmimpute._api.filling import code
from svmimpute._options import Controls

from ..guesses.protocol import SMALL_ROWS
from ..tables import load, markdown


def _search(table: pd.DataFrame) -> tuple[int, float]:
    """The rules found, and the seconds that it took. No model is fitted."""
    _, coded, plan, declared = code(table, Controls())
    start = time.process_time()
    return len(declared.book(coded, plan).rules), time.process_time() - start


def _noise(rng: np.random.Generator) -> pd.DataFrame:
    n = rng.choice([12, 30, 100, 300, 1000])
    kinds = [
        lambda: rng.normal(rng.normal(0, 3), rng.lognormal(), n),
        lambda: rng.lognormal(rng.normal(2, 2), rng.uniform(0.3, 2), n).round(rng.integers(3)),
        lambda: rng.poisson(rng.lognormal(0, 1.5), n),
        lambda: (rng.random(n) < rng.uniform(0.03, 0.6)) * rng.lognormal(3, 1, n).round(),
        lambda: rng.random(n) < rng.uniform(0.02, 0.5),
        lambda: rng.choice(list("abcdef"), n, p=rng.dirichlet(np.full(6, 0.7))),
    ]
    chosen = rng.integers(len(kinds), size=rng.choice([3, 8, 20, 50]))
    table = pd.DataFrame({j: kinds[k]() for j, k in enumerate(chosen)})
    hidden = rng.random(table.shape) < 0.2
    hidden[0] = False
    return table.mask(hidden)


def false_alarms(n_tables: int) -> str:
    found = [_search(_noise(np.random.default_rng(seed)))[0] for seed in range(n_tables)]
    return f"A rule was found in {np.count_nonzero(found)} of {n_tables:,} tables of noise."


def _tables(folder: str | None) -> Iterator[tuple[str, pd.DataFrame]]:
    for name in ("amounts/midwest", "amounts/hitters", "credit_g", "letter"):
        yield name.rpartition("/")[2], load(name, folder)[:SMALL_ROWS]
    rng = np.random.default_rng(0)
    for shape in ((2000, 20), (500, 1000)):
        values = rng.normal(size=(shape[0], 10)) @ rng.normal(size=(10, shape[1]))
        yield "ten factors", pd.DataFrame(values + rng.normal(0, 2, shape))


def cost(folder: str | None) -> str:
    rows = []
    for name, table in _tables(folder):
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
        n_rules, seconds = min(_search(table) for _ in range(2))
        start = time.process_time()
        svmimpute.impute(table, n_jobs=1, progress=False)
        run = time.process_time() - start
        size = "{:,} × {:,}".format(*table.shape)
        rows.append([name, size, n_rules, f"{seconds:.3f}", f"{run:.2f}", f"{seconds / run:.1%}"])
    return markdown(["Table", "Size", "Rules", "Search, s", "Whole run, s", "Share"], rows)
