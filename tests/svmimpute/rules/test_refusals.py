"""A rule that cannot be read or kept is refused by name, before any fitting."""

import re

import numpy as np
import pandas as pd
import pytest

import svmimpute


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(svmimpute._panels, "fit_and_fill", lambda *_, **__: pytest.fail("fitted"))
    return pd.DataFrame(
        {
            "a": [1.5, 2.0, np.nan, 4.0],
            "b": [2.5, 3.0, 1.0, np.nan],
            "n": [1, 2, 3, 4],
            "kind": ["x", "y", "x", None],
            "day": pd.date_range("2024-01-01", periods=4),
        }
    )


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("a + c == b", "'c', which is not a column"),
        ("kind == x", "Put a level in quotes"),
        ("kind == 'z'", "whose levels are 'x', 'y'"),
        ("a = b", "write =="),
        ("if a > 1 b > 2", "ends in a colon"),
        ("a > 1 AND b > 1", "lower case"),
        ("(a > 1) & (b > 1)", "write and, or"),
        ("`a > 1", "backtick"),
        ("a + b", "is not a comparison"),
        ("a * b <= 3", "is not linear"),
        ("a ^ 2 == b", "write \\*\\*"),
        ("a <= 1 / 0", "divides by zero"),
        ("a <= 9 ** 9 ** 9", "too large"),
        ("kind + 1 > a", "is a category"),
        ("kind < 'y'", "no order"),
        ("day > 5", "compares a date with a number"),
        ("a > 'b'", "as a number"),
        ("1 < 2", "names no column"),
        ("a < a", "can never hold"),
        ("a <= b within 1", "only with an equality"),
        ("2 * n == 3", "cannot hold, given whole numbers"),
        ("", "cannot be read"),
        ("a == open('made', 'w').write('x')", "something that a rule cannot"),
        ("import os", "cannot be read"),
        ("a == (lambda: b)()", "something that a rule cannot"),
    ],
)
def test_the_error_quotes_the_rule_and_names_the_cause(table, rule, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=f"{re.escape(repr(rule))}.*{cause}"):
        svmimpute.impute(table, rules=[rule])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("rule", ["-" * 3000 + "a > 0", "(" * 300 + "a" + ")" * 300, "a" * 30_000])
def test_a_rule_past_the_limits_is_refused(table, rule):
    with pytest.raises(ValueError, match=r"too deeply|cannot be read|longer than"):
        svmimpute.impute(table, rules=[rule])


@pytest.mark.parametrize(
    "rules",
    [
        ["a > b", "b >= a"],
        ["a + b == n", "a > n", "b >= 0"],
        ["kind == 'x'", "kind != 'x'"],
        ["if kind == 'x': a == 0", "if kind == 'x': a >= 1"],
    ],
)
def test_just_the_rules_that_contradict_each_other_are_named(table, rules):
    with pytest.raises(ValueError, match="contradict each other") as error:
        svmimpute.impute(table, rules=["a + b < 1000", *rules])
    assert all(rule in str(error.value) for rule in rules) and "1000" not in str(error.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rules": "a > 9", "bounds": {"a": (0, 5)}}, "'a > 9' cannot hold, given bounds="),
        ({"rules": [3]}, "rules= takes text"),
        ({"rules": {"a": "b"}}, "rules= takes text"),
        ({"derived": ["a"]}, "derived= must be a dict"),
        ({"derived": {"a": len}}, "derived= takes text"),
        ({"derived": {"c": "a + b"}}, "'c', which is not a column"),
        ({"derived": {"a": "a + b"}}, "uses the column that it defines"),
        ({"derived": {"a": "2 * b", "b": "a / 2"}}, "in a circle"),
        ({"derived": {"a": "b > 2"}}, "true or false"),
        ({"find_rules": "no"}, "True or False"),
    ],
)
def test_other_mistakes(table, options, cause):
    with pytest.raises(ValueError, match=cause):
        svmimpute.impute(table, **options)
