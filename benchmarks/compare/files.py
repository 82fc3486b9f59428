"""Time and memory of reading a CSV file and writing it back filled, against pandas.

python -m benchmarks.compare.files
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svmimpute._files.formats import open_file
from svmimpute._files.options import Dialect, Spelling
from svmimpute._files.table_file import Output
from svmimpute._table.marked import MarkedTable

from .tables import machine, markdown

HOLES = 0.2
# The options that pandas needs for each kind of file. svmimpute is told nothing.
KINDS: dict[str, dict[str, Any]] = {
    "measurements": {},
    "17-digit floats": {},
    "census": {},
    "free text": {},
    "spreadsheet": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
}


@dataclass(frozen=True)
class Cost:
    read: float
    write: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.read + self.write


def make_file(kind: str, n_rows: int, path: Path) -> None:
    """A table with a fifth of its cells empty."""
    rng = np.random.default_rng(0)

    def labels(n_levels: int, stem: str) -> np.ndarray:
        return rng.choice(np.array([f"{stem} {i}" for i in range(n_levels)], object), n_rows)

    numbers = list(rng.normal(50, 20, (10, n_rows)))
    whole = [pd.array(rng.integers(0, top, n_rows), "Int64") for top in (99, 10**6, 16, 5000)]
    days = np.datetime64("2015-01-01") + rng.integers(0, 3650, n_rows).astype("m8[D]")
    columns = {
        "measurements": [values.round(3) for values in numbers],
        "17-digit floats": numbers,
        "census": whole + [labels(n, "Category") for n in (2, 5, 8, 16, 40, 3000)],
        "free text": [
            [rng.bytes(16).hex() for _ in range(n_rows)],
            labels(999, "Called about order")
            + labels(999, ", then again about")
            + labels(99, " at"),
            *whole[:2],
        ],
        "spreadsheet": [days, labels(n_rows, "Customer"), labels(30, "Köln; Süd"), *whole[:2]]
        + [values.round(2) for values in numbers[:5]],
    }[kind]
    frame = pd.DataFrame(dict(zip("abcdefghij", columns, strict=False)))
    holes = rng.random(frame.shape) < HOLES
    holes[holes.all(axis=1)] = False
    frame.mask(holes).to_csv(path, index=False, **KINDS[kind])


def with_pandas(kind: str, path: Path) -> Cost:
    options = KINDS[kind]
    dates = ["a"] if "date_format" in options else None
    return _measure(
        lambda: pd.read_csv(path, parse_dates=dates, **options),
        lambda frame: frame.ffill(),
        lambda _, filled: filled.to_csv(path.with_suffix(".out"), index=False, **options),
    )


def with_svmimpute(kind: str, path: Path) -> Cost:
    def read() -> Any:
        file = open_file(str(path), Dialect(), stack)
        file.prepare({name: name for name in file.own_names}, Spelling())
        return file, file.read()

    def write(opened: Any, filled: MarkedTable) -> None:
        file, batch = opened
        file.write_back([(batch, filled)], Output(str(path.with_suffix(".out")), "csv"))

    with ExitStack() as stack:
        return _measure(read, lambda opened: _fill_down(opened[1].rows.table), write)


def _fill_down(table: pa.Table) -> MarkedTable:
    """What `ffill` does, so that both contenders write the same values."""
    columns, filled = {}, {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        holes = np.array(column.is_null())
        columns[name] = column.take(np.maximum.accumulate(np.arange(len(holes)) * ~holes))
        filled[name] = np.flatnonzero(holes & np.array(columns[name].is_valid()))
    return MarkedTable(pa.table(columns), filled=filled)


def _measure(read: Callable[..., Any], fill: Callable[..., Any], write: Callable[..., Any]) -> Cost:
    before, start = _peak_megabytes(), time.process_time()
    table = read()
    reading = time.process_time() - start
    filled = fill(table)
    start = time.process_time()
    write(table, filled)
    return Cost(reading, time.process_time() - start, _peak_megabytes() - before)


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    against, growth = [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for kind in options.kinds:
            in_new_process(make_file, kind, options.rows // 10, path)
            small = in_new_process(with_svmimpute, kind, path)
            in_new_process(make_file, kind, options.rows, path)
            ours, theirs = (
                in_new_process(run, kind, path) for run in (with_svmimpute, with_pandas)
            )
            times = [(getattr(ours, s), getattr(theirs, s)) for s in ("read", "write", "seconds")]
            against.append(
                [kind, f"{path.stat().st_size / 2**20:.0f}"]
                + [f"{a:.2f} / {b:.2f} = {a / b:.2f}×" for a, b in times]
                + [f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}"]
            )
            ratios = ours.seconds / small.seconds, ours.megabytes / small.megabytes
            growth.append([kind, *(f"{ratio:.1f}×" for ratio in ratios)])
    print(f"{options.rows:,} rows; svmimpute / pandas {pd.__version__}. {machine()}\n")
    print(markdown(["File", "MB", "Read, s", "Write, s", "Both, s", "Peak memory, MB"], against))
    print(f"\nsvmimpute at {options.rows:,} rows against {options.rows // 10:,}:\n")
    print(markdown(["File", "Time", "Memory"], growth))


if __name__ == "__main__":
    main()
