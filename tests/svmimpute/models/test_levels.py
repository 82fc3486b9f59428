"""Every level of a category counts, however many there are, in guesses and in draws."""

import numpy as np
import pandas as pd
import pytest

import svmimpute
from svmimpute._inputs.design import Cases
from svmimpute._models.target import Target
from svmimpute._models.vote import Vote

both_ways = pytest.mark.parametrize(
    "fill", [svmimpute.impute, lambda table: svmimpute.draw(table, 1)[0]], ids=["guess", "draw"]
)


def hide(table, columns, seed=1):
    hidden = np.random.default_rng(seed).random(table.shape) < 0.2
    return table.mask(hidden & table.columns.isin(columns))


@both_ways
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("n_codes", "n_names"), [(10, 10), (50, 50), (200, 200), (200, 10)])
def test_a_code_fixes_its_name(fill, as_text, n_codes, n_names):
    rng = np.random.default_rng(0)
    code = rng.permutation(np.repeat(np.arange(n_codes), 12))
    name = [f"name {number % n_names}" for number in rng.permutation(n_codes)[code]]
    truth = pd.DataFrame({"code": code.astype(str) if as_text else code, "name": name})
    truth["noise"] = rng.normal(size=len(code))
    assert (fill(hide(truth, ["name"]))["name"] == truth["name"]).all()


@both_ways
def test_a_rare_level_that_a_rare_input_fixes_is_found(fill):
    rng = np.random.default_rng(0)
    drug = np.where(np.arange(1500) < 22, "insulin", rng.choice(list("abcdef"), 1500))
    truth = pd.DataFrame({"drug": drug, "diabetic": np.where(drug == "insulin", "yes", "no")})
    truth["noise"] = rng.normal(size=1500)
    holed = truth.copy()
    holed.loc[np.r_[:10, 100:400], "diabetic"] = None
    assert (fill(holed)["diabetic"] == truth["diabetic"]).all()


def test_draws_keep_the_spread_within_a_person():
    rng = np.random.default_rng(0)
    person, wave = np.repeat(np.arange(200), 5), np.tile(np.arange(5), 200)
    score = rng.normal(0, 10, 200)[person] + wave + rng.normal(size=1000)
    truth = pd.DataFrame({"person": person.astype(str), "wave": wave, "score": score})
    drawn = svmimpute.draw(hide(truth, ["score"]), 1)[0]
    within = (drawn["score"] - wave).groupby(person).var().mean()
    assert np.sqrt(within) == pytest.approx(1, abs=0.1)


def test_draws_keep_the_slope_within_units_where_that_between_them_is_opposite():
    rng = np.random.default_rng(0)
    unit, level = np.repeat(np.arange(120), 8), rng.normal(0, 3, 120)
    x = level[unit] + rng.normal(0, 0.5, 960)
    y = 2 * x - 3 * level[unit] + rng.normal(size=120)[unit] + rng.normal(0, 0.5, 960)
    truth = pd.DataFrame({"unit": unit.astype(str), "x": x, "y": y})

    def slope(table):
        within = table[["x", "y"]] - table.groupby("unit")[["x", "y"]].transform("mean")
        return within["x"] @ within["y"] / (within["x"] @ within["x"])

    drawn = [slope(table) for table in svmimpute.draw(hide(truth, ["x", "y"]), 4)]
    assert np.mean(drawn) == pytest.approx(slope(truth), rel=0.06)


def test_a_group_without_any_value_gets_one_effect_from_the_spread_between_groups():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(200), 8)
    y = rng.normal(0, 2, 200)[group] + rng.normal(size=1600)
    holed = pd.DataFrame({"group": group.astype(str), "y": np.where(group < 80, np.nan, y)})
    by_group = svmimpute.draw(holed, 1)[0]["y"][group < 80].groupby(group[group < 80])
    assert by_group.mean().std() == pytest.approx(np.sqrt(4 + 1 / 8), rel=0.25)
    assert np.sqrt(by_group.var().mean()) == pytest.approx(1, rel=0.2)


def test_an_input_that_is_constant_where_observed_has_no_say_in_a_vote():
    rng = np.random.default_rng(0)
    levels, unseen = np.arange(600) % 100, rng.random(600) < 0.3
    inputs = np.column_stack([levels / 30 + rng.normal(0, 1e-3, 600), 1e-9 * unseen])
    variances = np.column_stack([0 * unseen, 0.01 * unseen])
    cases = Cases(np.float32(inputs), np.float32(variances), inputs, np.arange(600))
    target = Target(levels * 1.0, np.ones(600), np.arange(100))
    model = Vote().train(cases[:300], target[:300], None, 1)
    assert np.array_equal(model.scores(cases[300:]).best, levels[300:])
