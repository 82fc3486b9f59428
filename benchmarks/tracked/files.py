"""Reading a CSV file and writing it back, through the command."""

import gzip
import tempfile
from pathlib import Path

import numpy as np

from svmimpute._cli import main


class FillFile:
    """The only holes are in a constant column, so that no model's time hides the file's."""

    param_names = ("rows", "suffix")
    params = ([10_000, 100_000], [".csv", ".csv.gz"])

    def setup(self, rows, suffix):
        rng = np.random.default_rng(0)
        columns = (
            rng.integers(18, 90, rows),
            rng.normal(50, 20, rows).round(3),
            rng.choice(["north", "south", '"east, coast"'], rows),
            np.datetime64("2020-01-01") + rng.integers(0, 2000, rows).astype("m8[D]"),
            rng.choice(["1", "1", "1", ""], rows),
        )
        lines = map(",".join, zip(*(column.astype(str) for column in columns), strict=True))
        text = "\n".join(["age,score,region,visit,wave", *lines, ""]).encode()
        self.folder = tempfile.TemporaryDirectory()
        source, target = (Path(self.folder.name, name + suffix) for name in ("in", "out"))
        source.write_bytes(gzip.compress(text, 1) if suffix.endswith(".gz") else text)
        self.arguments = ["fill", str(source), "-o", str(target), "--n-jobs", "1", "--quiet"]

    def teardown(self, rows, suffix):
        self.folder.cleanup()

    def time_fill(self, rows, suffix):
        if main(self.arguments):
            raise RuntimeError("The command failed.")

    def peakmem_fill(self, rows, suffix):
        self.time_fill(rows, suffix)
