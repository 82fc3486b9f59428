"""Rules and bounds hold in a panel's fills, and do not undo its constants."""

import numpy as np
import pandas as pd
import pytest

from svmimpute import SVMImputer, draw, impute

KEYS = {"groups": "unit", "time": "time"}
RULES = ["total == a + b", "a <= cap", "age == time - born"]


@pytest.fixture
def firms(rng):
    unit, time = np.divmod(np.arange(400), 10)
    a, b = np.exp(4 + 0.2 * rng.normal(size=(2, 40, 10)).cumsum(axis=2)).round(1)
    table = pd.DataFrame({"unit": unit, "time": 2000 + time, "a": a.ravel(), "b": b.ravel()})
    born = rng.integers(1950, 1980, 40)[unit]
    cap = np.ceil(a.max(axis=1))[unit]
    return table.assign(total=table["a"] + table["b"], cap=cap, born=born, age=2000 + time - born)


@pytest.fixture
def holed(firms, rng):
    holed = firms.mask(rng.random(firms.shape) < [0, 0, *[0.3] * 6])
    return holed.assign(
        cap=holed["cap"].mask(firms["unit"] < 8), born=holed["born"].mask(firms["unit"] > 34)
    )


@pytest.mark.parametrize("rules", [RULES, None], ids=["declared", "found"])
@pytest.mark.parametrize("fill", [impute, lambda t, **keys: draw(t, 1, max_iter=2, **keys)[0]])
def test_rules_and_constants_hold_together(firms, holed, fill, rules):
    filled = fill(holed, rules=rules, **KEYS)
    assert filled["total"].to_numpy() == pytest.approx(filled["a"] + filled["b"], abs=0.1)
    assert (filled["a"] <= filled["cap"]).all()
    assert (filled.groupby("unit")[["cap", "born"]].nunique() == 1).all(axis=None)
    assert (filled[["born", "age"]] == firms[["born", "age"]]).all(axis=None)


def test_one_units_rows_are_no_evidence_of_a_rule_among_its_constants(holed):
    report = SVMImputer(effort="fast", **KEYS).fit(holed[["unit", "time", "cap", "born"]]).report_
    assert "if born" not in str(report) and "if cap" not in str(report)
