"""Write the saved models that every later release must open, and the fills that they must give.

    python tests/svmimpute/saved/make_models.py

Run it when the format's version changes. The files of a released version are never remade.
"""

import datetime as dt
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import svmimpute
from svmimpute._saved import VERSION

FOLDER = Path(__file__).parent / f"version_{VERSION}"
NEW_ROWS = 30


def survey(rng):
    """Every kind of column, under every control."""
    x = rng.uniform(-2, 2, 190).round(2)
    table = pd.DataFrame(
        {
            "x": x,
            "y": (x**2 + rng.normal(0, 0.1, len(x))).round(2),
            "count": pd.array((10 * x + 25).astype(int)),
            "band": np.select([x < -1, x < 1], ["low", "middle"], "high"),
            "zone": np.digitize(np.abs(x), [0.7, 1.4]) * 10.0,
            "day": pd.Timestamp("2024-06-01") + pd.to_timedelta((20 * x).round(), unit="D"),
        }
    )
    table = table.mask(rng.random(table.shape) < [0, 0.15, 0.15, 0.15, 0.15, 0.15])
    table["y"] = table["y"].fillna(-99)
    table.loc[table["band"] == "low", "count"] = None
    table.loc[len(x) - 1, "x"] = np.nan
    table["id"], table["w"] = [f"no. {i}" for i in range(len(x))], rng.integers(1, 4, len(x))
    return table, {
        "missing_values": {"y": -99},
        "categorical": ["zone"],
        "bounds": {"count": (0, 50)},
        "not_applicable": {"count": {"band": "low"}},
        "inputs": {"day": ["x", "y"]},
        "weights": "w",
        "add_indicator": True,
    }


def long(rng):
    """Rows enough for cells, a repeated value to look up, and levels enough for a vote."""
    town, x = rng.integers(70, size=1400), rng.normal(size=1400).round(2)
    size, effect = rng.normal(size=(2, 70)).round(2)
    table = pd.DataFrame({"x": x, "size": size[town], "y": (effect[town] + np.sin(x)).round(2)})
    table["town"] = [f"town {number}" for number in town]
    table = table.mask(rng.random(table.shape) < [0, 0, 0.1, 0.2])
    return table, {"effort": "fast", "inputs": {"y": ["x", "size"], "town": ["size"]}}


def linked(rng):
    """An input that goes missing with the target, which calls for a specialist."""
    x, z = rng.normal(size=(2, 180))
    table = pd.DataFrame({"x": x, "twin": x + rng.normal(0, 0.4, 180), "y": np.tanh(x) + z, "z": z})
    table.loc[rng.random(180) < 0.3, ["x", "y"]] = np.nan
    return table.round(2), {"strategy": "conditional"}


def swept(rng):
    """Columns that gain from each other's fills, under a kernel of the user's choice."""
    u, v = rng.normal(size=(2, 260))
    table = pd.DataFrame({"a": u + v, "b": u - v, "c": u, "d": v}).round(2)
    options = {"strategy": "mean_mode", "max_iter": 2, "kernel": "poly", "effort": "fast"}
    return table.mask(rng.random(table.shape) < 0.3), options


def ruled(rng):
    """A sum and a code to be found, a declared condition, and a derived column."""
    a, b = rng.lognormal(3, 0.7, (2, 150)).round()
    town = rng.integers(5, size=150)
    table = pd.DataFrame({"a": a, "b": b, "total": a + b, "share": a / (a + b), "code": 7.0 * town})
    table["town"] = [f"town {number}" for number in town]
    options = {"rules": ["if town == 'town 0': a >= 1"], "derived": {"share": "a / total"}}
    return table.mask(rng.random(table.shape) < 0.2), options | {"effort": "fast"}


def scaled(rng):
    """Amounts, one of them often zero; grades; working days; and times around midnight."""
    size, days = rng.normal(size=260), pd.bdate_range("2024-01-01", periods=260)
    staff = np.exp(3 + size).round(1)
    minutes = (1440 + 30 * size + rng.normal(0, 5, 260)).astype(int) % 1440
    table = pd.DataFrame(
        {
            "staff": staff,
            "pay": (500 + 40 * staff + rng.normal(0, 5, 260)).round(),
            "exports": ((size > 0) * staff * rng.lognormal(0, 0.3, 260)).round(1),
            "grade": pd.cut(size, [-9, -1, 0, 1, 9], labels=list("DCBA")),
            "day": days,
            "closing": [dt.time(*divmod(minute, 60)) for minute in minutes.tolist()],
            "visits": 5 * (days.day_of_week == 0) + rng.normal(size=260).round(1),
        }
    )
    return table.mask(rng.random(table.shape) < 0.1), {"effort": "fast", "find_rules": False}


def panel(rng):
    """Units over time, with a category that persists and a column that is constant in each."""
    time, unit = np.divmod(np.arange(360), 15)
    x = rng.normal(size=(24, 15)).cumsum(axis=0).ravel()
    table = pd.DataFrame({"unit": unit, "time": time, "x": x, "y": np.exp(np.sin(x))})
    table["sign"], table["size"] = np.where(x > 0, "plus", "minus"), rng.normal(size=15)[unit]
    table = table.round(2).mask(rng.random(table.shape) < [0, 0, 0, 0.2, 0.2, 0.2])
    return table, {"groups": "unit", "time": "time", "effort": "fast"}


def wide(rng):
    """Too many design columns for one covariance, and axes enough for vectors on a grid."""
    level = rng.normal(size=(200, 1))
    ranks = (level + rng.normal(0, 0.3, (200, 24))).argsort(axis=0).argsort(axis=0)
    table = pd.DataFrame(ranks * 24 // 200).add_prefix("q").map("a{}".format)
    table["y"] = np.where(rng.random(200) < 0.2, np.nan, level[:, 0].round(2))
    return table, {"effort": "fast", "skip_complete": True}


def from_python(make):
    table, options = make(np.random.default_rng(1))
    imputer = svmimpute.SVMImputer(**options).fit(table[:-NEW_ROWS])
    stem = FOLDER / make.__name__
    imputer.save(f"{stem}.svmimpute")
    table[-NEW_ROWS:].to_csv(f"{stem}.rows.csv", index=False)
    imputer.transform(table[-NEW_ROWS:]).to_csv(f"{stem}.filled.csv", index=False)
    figures = ("kind", "holes", "strategy", "error", "baseline_error")
    report = {name: {f: getattr(c, f) for f in figures} for name, c in imputer.report_.items()}
    pd.DataFrame(report).T.to_csv(f"{stem}.report.csv")


def from_the_command():
    """The model knows the order of dates and the markers, which the new rows do not show."""
    rows = [
        f"{day:02}/03/2024;{'refused' if day % 7 == 3 else f'{day * 2.5:.1f}'.replace('.', ',')};"
        f"{'-' if day % 9 == 4 else 'Early' if day < 7 else 'Late'}"
        for day in [*range(1, 29)] * 2
    ]
    header = "day;cost;part"
    (FOLDER / "command.rows.csv").write_text("\n".join([header, *rows[:12], ""]))
    model, command = FOLDER / "command.svmimpute", [sys.executable, "-m", "svmimpute"]
    fit = ["fit", "-", "-q", "-o", model, "--missing", "-", "--missing-values", "cost=refused"]
    subprocess.run([*command, *fit], input="\n".join([header, *rows]).encode(), check=True)
    fill = ["fill", FOLDER / "command.rows.csv", "-q", "-o", FOLDER / "command.filled.csv"]
    subprocess.run([*command, *fill, "--model", model], check=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for make in (survey, long, linked, swept, ruled, scaled, panel, wide):
        from_python(make)
    from_the_command()
