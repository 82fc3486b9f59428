"""The public tables that the comparisons read, and how their results are printed."""

import argparse
import os
import platform
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

import joblib
import pandas as pd

LIBRARIES = ("svmimpute", "numpy", "scipy", "scikit-learn", "scikit-learn-intelex", "lightgbm")


def add_data_option(parser: argparse.ArgumentParser) -> None:
    """Add `--data FOLDER`, which defaults to the environment variable SVMIMPUTE_DATA."""
    parser.add_argument(
        "--data",
        metavar="FOLDER",
        default=os.environ.get("SVMIMPUTE_DATA"),
        help="the folder that holds each table as NAME.csv.gz (default: $SVMIMPUTE_DATA)",
    )


def load(name: str, folder: str | Path | None = None) -> pd.DataFrame:
    """Read `folder/NAME.csv.gz`, shuffled by a fixed seed. The target is the last column."""
    folder = folder or os.environ.get("SVMIMPUTE_DATA")
    if not folder:
        raise SystemExit("Name the folder of tables with --data FOLDER or SVMIMPUTE_DATA.")
    path = Path(folder) / f"{name}.csv.gz"
    if not path.is_file():
        raise SystemExit(f"There is no table {path}. Check --data and the table's name.")
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def machine() -> str:
    """One line that names the CPU and the versions of the libraries that are installed."""
    cpu = platform.processor() or platform.machine()
    if platform.system() == "Linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        cpu = next((s.partition(":")[2].strip() for s in lines if s.startswith("model name")), cpu)
    installed = {d.name: d.version for d in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    return f"{cpu}, {joblib.cpu_count()} cores; Python {platform.python_version()}, {versions}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> str:
    """A Markdown table whose first `labels` columns are aligned left and the rest right."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))
