"""Simulated studies whose tables keep a rule, or only seem to. Holes depend on observed cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from ..draws.analyses import Scenario, mean, regression
from ..draws.coverage import compare

_ROWS = 400


def _holed(
    table: pd.DataFrame, columns: list[str], rng: np.random.Generator, by: str = "y"
) -> pd.DataFrame:
    chance = expit((table[by] - table[by].mean()) / table[by].std() - 1)
    return table.assign(**{name: table[name].mask(rng.random(_ROWS) < chance) for name in columns})


def _sum(rng: np.random.Generator) -> pd.DataFrame:
    a, b = rng.lognormal(0, 0.5, (2, _ROWS))
    table = pd.DataFrame({"a": a, "b": b, "total": a + b, "y": a + b / 2 + rng.normal(size=_ROWS)})
    return _holed(table, ["a", "b", "total"], rng)


def _order(rng: np.random.Generator) -> pd.DataFrame:
    applied = rng.lognormal(0, 0.5, _ROWS)
    accepted = applied * rng.beta(3, 1, _ROWS)
    y = accepted + rng.normal(0, 0.5, _ROWS)
    table = pd.DataFrame({"applied": applied, "accepted": accepted, "y": y})
    return _holed(table, ["applied", "accepted"], rng)


def _stay(rng: np.random.Generator) -> pd.DataFrame:
    admitted, stay = rng.integers(0, 3650, _ROWS), rng.integers(1, 8, _ROWS)
    y = stay + rng.normal(0, 3, _ROWS)
    return _holed(
        pd.DataFrame({"admitted": admitted, "left": admitted + stay, "y": y}), ["left"], rng
    )


def _zero(rng: np.random.Generator) -> pd.DataFrame:
    owns = rng.random(_ROWS) < 0.5
    paid = owns * rng.lognormal(0, 0.5, _ROWS)
    table = pd.DataFrame({"owns": owns * 1.0, "paid": paid, "y": paid + rng.normal(size=_ROWS)})
    return _holed(table, ["owns", "paid"], rng)


def _false_order(rng: np.random.Generator) -> pd.DataFrame:
    """b is below a only where x is high, and there it is nearly always a hole."""
    x, a, noise = rng.normal(size=(3, _ROWS))
    b = a + 1 - x + 0.2 * noise
    return pd.DataFrame(
        {"x": x, "a": a, "b": np.where(rng.random(_ROWS) < expit(8 * x), np.nan, b)}
    )


def _false_zero(rng: np.random.Generator) -> pd.DataFrame:
    """In one group a flag is set only where x is high, and there it is mostly a hole."""
    x, noise = rng.normal(size=(2, _ROWS))
    group = rng.random(_ROWS) < 0.5
    flag = np.where(rng.random(_ROWS) < expit(3 * x - 1), np.nan, x + 0.6 * noise > 1.8 * group)
    return pd.DataFrame({"x": x, "group": group, "flag": pd.array(flag, "boolean")})


STUDIES = (
    Scenario("sum", _sum, regression(lambda t: [t["a"], t["b"]]), 1),
    Scenario("order", _order, regression(lambda t: [t["accepted"], t["applied"]]), 1),
    Scenario("stay", _stay, regression(lambda t: [t["left"] - t["admitted"]]), 1),
    Scenario("zero", _zero, regression(lambda t: [t["paid"], t["owns"]]), 1),
    Scenario("false order", _false_order, lambda t: mean(t["b"]), 1),
    Scenario(
        "false zero",
        _false_zero,
        lambda t: mean(t["flag"][t["group"]]),
        float(ndtr(-1.8 / np.hypot(1, 0.6))),
    ),
)


def coverage(repeats: int, only: Sequence[str] | None) -> str:
    both = [
        replace(study, name=f"{study.name}, {word}", controls={"find_rules": finding})
        for study in STUDIES
        for word, finding in (("with rules", True), ("without", False))
        if not only or study.name in only
    ]
    return compare(both, repeats, [], None, 1)
