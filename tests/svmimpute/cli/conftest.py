import csv
import io
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from svmimpute._cli import main


@dataclass
class Outcome:
    code: int
    out: bytes
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out.decode())))


@pytest.fixture
def command(tmp_path, monkeypatch, capsysbinary):
    """Run the command in an empty folder, with one worker."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SVMIMPUTE_DEBUG", raising=False)

    def run(line, *more, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        name, *rest = line.split()
        code = main([name, "--n-jobs", "1", *rest, *more])
        out, err = capsysbinary.readouterr()
        assert b"Traceback" not in err
        return Outcome(code, out, err.decode())

    return run


@pytest.fixture
def people():
    """Sixty rows in which pay and site follow from age, with holes in both."""
    rng = np.random.default_rng(0)
    rows = []
    for i, age in enumerate(rng.permutation(np.arange(20, 80))):
        rows.append(
            {
                "age": str(age),
                "pay": "" if i % 10 == 3 else f"{50 * age + rng.normal(0, 10):.2f}",
                "site": "" if i % 10 == 6 else "Köln" if age < 50 else "Oslo",
                "since": str(np.datetime64("2024-01-01") + np.timedelta64(age, "D")),
            }
        )
    return rows


@pytest.fixture
def save(tmp_path):
    def write(rows, name="in.csv", encoding="utf-8", top="", **dialect):
        with open(tmp_path / name, "w", encoding=encoding, newline="") as file:
            file.write(top)
            csv.writer(file, **dialect).writerows([rows[0], *(row.values() for row in rows)])
        return tmp_path / name

    return write
