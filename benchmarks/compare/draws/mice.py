"""R's mice as a peer: tables go to it and come back through files."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd


def version() -> str | None:
    """mice's version, or None where R or mice is not installed."""
    if not shutil.which("Rscript"):
        return None
    asked = subprocess.run(
        ["Rscript", "-e", "cat(format(packageVersion('mice')))"], capture_output=True, text=True
    )
    return asked.stdout if asked.returncode == 0 else None


def kept(folder: Path | None, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """A peer's figures, read from the folder if an earlier run left them there."""
    if folder is None:
        return compute()
    path = folder / f"{name}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)


def complete(
    tables: list[pd.DataFrame], method: str, m: int
) -> tuple[list[list[pd.DataFrame]], float]:
    """For each table its m completions, and the seconds spent inside `mice()` on one thread."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i, table in enumerate(tables):
            _for_r(table).to_csv(folder / f"in_{i:05}.csv", index=False)
        subprocess.run(
            ["Rscript", Path(__file__).with_suffix(".R"), folder, method, str(m)],
            check=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        completions = []
        for i, table in enumerate(tables):
            long = _from_r(pd.read_csv(folder / f"out_{i:05}.csv"), table)
            completions.append([long[k * len(table) : (k + 1) * len(table)] for k in range(m)])
        return completions, float(np.loadtxt(folder / "seconds.txt").sum())


def _for_r(table: pd.DataFrame) -> pd.DataFrame:
    """Plain names and labels, and standardised numbers, without which `pmm` can stop."""
    columns = {}
    for j, (_, column) in enumerate(table.items()):
        if column.dtype == "category":
            columns[f"v{j}"] = ("level" + column.cat.codes.astype(str)).where(column.notna())
        else:
            columns[f"v{j}"] = (column - column.mean()) / (column.std() or 1.0)
    return pd.DataFrame(columns)


def _from_r(long: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for j, (name, column) in enumerate(table.items()):
        if column.dtype == "category":
            codes = long[f"v{j}"].str.removeprefix("level").astype(int)
            columns[name] = pd.Categorical.from_codes(codes, dtype=column.dtype)
        else:
            columns[name] = long[f"v{j}"] * (column.std() or 1.0) + column.mean()
    return pd.DataFrame(columns)
