"""The command on tables that are larger than memory: its peak, and what the sample costs.

python -m benchmarks.compare.streaming memory
python -m benchmarks.compare.streaming score
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq

from .files import in_new_process
from .tables import machine, markdown

PART_ROWS = 1_000_000
SCORED = ("cost", "wear", "grade")
N_SHOPS = 2000


@dataclass(frozen=True)
class Holes:
    share: float
    everywhere: bool
    """Or else only in the scored columns."""


def parts(n_rows: int, holes: Holes) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Each part whole, and with holes. A few shops have most of the rows."""
    shops = pa.array([f"shop {i}" for i in range(N_SHOPS)])
    markups, shares = (
        np.random.default_rng(0).normal(size=N_SHOPS),
        np.arange(1, N_SHOPS + 1) ** -1.3,
    )
    for start in range(0, n_rows, PART_ROWS):
        rng, n = np.random.default_rng(start + 1), min(PART_ROWS, n_rows - start)
        (a, b, c, d), noise = rng.normal(size=(4, n)), rng.normal(0, 0.3, (3, n))
        shop = rng.choice(N_SHOPS, n, p=shares / shares.sum())
        grade = np.digitize(a * d + c + noise[2], [-0.7, 0.7])
        whole = {
            **{name: x.round(3) for name, x in zip("abcd", (a, b, c, d), strict=True)},
            "items": rng.poisson(20, n),
            "day": np.datetime64("2020-01-01") + rng.integers(0, 1500, n).astype("m8[D]"),
            "shop": shops.take(shop),
            "cost": (10 + a + b / 2 + markups[shop] + noise[0]).round(2),
            "wear": (np.sin(2 * b) + c * d / 2 + noise[1]).round(3),
            "grade": np.array(["low", "middle", "high"])[grade],
        }
        table, others = pa.table(whole), [name for name in whole if name not in SCORED]
        holed = {
            name: pc.if_else(rng.random(n) < holes.share, None, table[name])
            for name in [*SCORED, *(others if holes.everywhere else ())]
        }
        yield table, pa.table(whole | holed)


def make(path: Path, n_rows: int, holes: Holes) -> None:
    for k, (_, part) in enumerate(parts(n_rows, holes)):
        if path.suffix == ".csv":
            with open(path, "ab") as file:
                how = pyarrow.csv.WriteOptions(include_header=k == 0, quoting_style="none")
                pyarrow.csv.write_csv(part, file, how)
        else:
            path.mkdir(exist_ok=True)
            pq.write_table(part, path / f"part-{k:03}.parquet")


def errors(path: Path, n_rows: int, holes: Holes) -> list[float]:
    """For each scored column, its fills' error over that of the mean or mode."""
    text = pyarrow.dataset.CsvFileFormat(
        convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True)
    )
    dataset = pyarrow.dataset.dataset(path, format=text if path.suffix == ".csv" else "parquet")
    filled, pairs = dataset.to_table(), {name: [] for name in SCORED}
    assert len(filled) == n_rows and not any(column.null_count for column in filled.columns)
    for k, (whole, holed) in enumerate(parts(n_rows, holes)):
        own = filled.slice(k * PART_ROWS, len(whole))
        for name, column in zip(holed.column_names, holed.columns, strict=True):
            assert own[name].filter(column.is_valid()).cast(column.type) == column.drop_null()
        for name in SCORED:
            both = pa.table({"true": whole[name], "fill": own[name]})
            pairs[name].append(both.filter(holed[name].is_null()).to_pandas())
    cost, wear, grade = (pd.concat(pairs[name]) for name in SCORED)
    wrong = (grade.fill != grade.true).mean() / (grade.true != grade.true.mode()[0]).mean()
    return [*(((x.fill - x.true) ** 2).mean() ** 0.5 / x.true.std() for x in (cost, wear)), wrong]


def fill(source: Path, target: Path, cap: int, *flags: str) -> tuple[float, float]:
    """The command's processor seconds and peak megabytes, on one thread."""
    process = subprocess.Popen(
        [sys.executable, "-m", "svmimpute", "fill", source, "-o", target, "-qj1", *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap * 2**20,) * 2),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The command failed, with the status {status}.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return usage.ru_utime + usage.ru_stime, megabytes


def run(suffix: str, n_rows: int, holes: Holes, cap: int, *flags: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, f"in{suffix}"), Path(folder, f"out{suffix}")
        in_new_process(make, source, n_rows, holes)
        size = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 2**20
        seconds, megabytes = fill(source, target, cap, *flags)
        found = in_new_process(errors, target, n_rows, holes)
    return [f"{x:,.0f}" for x in (size, seconds, megabytes)] + [f"{x:.4f}" for x in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["memory", "score"])
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--formats", nargs="+", default=["csv", "parquet"])
    parser.add_argument("--cap", type=int, default=2000, help="of the data segment, in MB")
    parser.add_argument("--samples", nargs="+", default=["all", "500000", "250000", "100000"])
    options = parser.parse_args()
    if options.check == "memory":
        rows = [
            [f"{format}, {n:,} rows", *run(f".{format}", n, Holes(0.01, True), options.cap)]
            for format in options.formats
            for n in options.rows or (2_000_000, 20_000_000)
        ]
    else:
        (n,) = options.rows or (1_000_000,)
        rows = [
            [
                f"--sample-rows {size}",
                *run(".parquet", n, Holes(0.1, False), 2**20, "--sample-rows", size),
            ]
            for size in options.samples
        ]
    print(f"{machine()}\n")
    print(markdown(["", "File, MB", "Seconds", "Peak, MB", *SCORED], rows))


if __name__ == "__main__":
    main()
