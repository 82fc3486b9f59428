"""R's mice with its two-level method, `2l.pan`, as the peer on clusters."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def is_installed() -> bool:
    asked = ["Rscript", "-e", "library(mice); library(pan)"]
    return (
        bool(shutil.which("Rscript")) and not subprocess.run(asked, capture_output=True).returncode
    )


def complete(tables: list[pd.DataFrame], m: int) -> list[list[pd.DataFrame]]:
    """For each table, m copies with its column `y` completed."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "tables.csv")
        pd.concat(dict(enumerate(tables)), names=["table"]).droplevel(1).to_csv(path)
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), path, str(m)], check=True)
        drawn = pd.read_csv(path).to_numpy().reshape(len(tables), -1, m)
    return [[table.assign(y=y) for y in ys.T] for table, ys in zip(tables, drawn, strict=True)]
