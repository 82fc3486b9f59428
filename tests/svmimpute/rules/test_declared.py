"""Declared rules and derived columns hold in every filled row that can keep them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import svmimpute


def firms(rng, n=120):
    turnover, other = rng.lognormal([[5], [2]], 1.2, (2, n)).round()
    costs = (turnover * rng.uniform(0.6, 1.1, n)).round()
    table = pd.DataFrame({"turnover": turnover, "other": other, "total": turnover + other})
    return table.assign(costs=costs, profit=table["total"] - costs).astype("Int64")


SUMS = ["turnover + other == total", "total - costs == profit", "other >= 0", "costs >= 0"]


def test_linked_sums_hold_in_whole_numbers_and_observed_cells_stay(fill, hide, rng):
    holed = hide(firms(rng), 0.4)
    filled = fill(holed, rules=SUMS, find_rules=False)
    assert (filled.dtypes == "Int64").all() and filled.notna().all(axis=None)
    assert all(filled.eval(rule, engine="python").all() for rule in SUMS)
    pd.testing.assert_frame_equal(filled.where(holed.notna()), holed)


@st.composite
def systems(draw):
    """Whole columns, and rules with small weights that all their rows keep."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    table = pd.DataFrame(rng.integers(0, 30, (30, 4)), columns=list("abcd"))
    weights = st.lists(st.integers(-3, 3), min_size=4, max_size=4).filter(any)
    rules = []
    for k, relation in enumerate(draw(st.lists(st.sampled_from("=<?"), min_size=2, max_size=4))):
        terms = " + ".join(f"{w} * {name}" for w, name in zip(draw(weights), "abcd", strict=True))
        values = table.eval(terms)
        if relation == "=":
            table[f"t{k}"] = values
            rules.append((f"{terms} == t{k}",) * 2)
        elif relation == "<":
            rules.append((f"{terms} < {values.max() + 1} and a >= 0",) * 2)
        else:
            body = f"{terms} >= {values[table['b'] < 15].min()}"
            rules.append((f"if b < 15: {body}", f"b >= 15 or {body}"))
    hidden = rng.random(table.shape) < 0.45
    hidden[:2] = False
    return table.astype("Int64").mask(hidden), rules


@settings(
    max_examples=8,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(systems())
def test_any_linear_rules_that_the_true_rows_keep_are_kept(fill, system):
    holed, rules = system
    filled = fill(holed, rules=[text for text, _ in rules]).astype(int)
    for _, expression in rules:
        assert filled.eval(expression).all(), expression


def test_conditions_levels_and_awkward_names(fill, hide, rng):
    age = rng.integers(5, 60, 200)
    table = pd.DataFrame({"age": age.astype(float), "net pay": rng.integers(1, 9, 200) * 100.0})
    table["married"] = np.where((age >= 16) & (rng.random(200) < 0.9), "yes", "no")
    table["job"] = np.where(age < 16, "none", rng.choice(["farm", "shop", "none"], 200))
    table.loc[table["job"] == "none", "net pay"] = 0
    rules = [
        "if age < 16: married == 'no' and job not in ['farm', 'shop']",
        "not job == 'none' or `net pay` == 0",
        "if job in ['farm', 'shop']: 100 <= `net pay` <= 800",
    ]
    filled = fill(hide(table, 0.35), rules=rules, find_rules=False)
    children, idle = filled[filled["age"] < 16], filled["job"] == "none"
    assert set(children["married"]) == {"no"} and set(children["job"]) == {"none"}
    assert (filled["net pay"][idle] == 0).all() and filled["net pay"][~idle].between(100, 800).all()


def test_ordered_categories_compare_by_their_order(fill, hide, rng):
    grades = pd.CategoricalDtype(["low", "middle", "high"], ordered=True)
    codes = np.sort(rng.integers(3, size=(2, 90)), axis=0)
    first, best = (pd.Categorical.from_codes(own, dtype=grades) for own in codes)
    table = pd.DataFrame({"first": first, "best": best, "prize": 50.0 * (best > "low")})
    rules = ["best >= first", "if best < 'middle': prize == 0"]
    filled = fill(hide(table, 0.4), rules=rules, find_rules=False)
    assert (filled["best"] >= filled["first"]).all()
    assert not filled["prize"][filled["best"] == "low"].any()


def test_dates_and_days_between_them(fill, hide, rng):
    admitted = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 100), unit="D")
    left = admitted + pd.to_timedelta(rng.integers(0, 400, 100), unit="D")
    rules = ["left >= admitted", "left - admitted < 400", "admitted >= '2020-01-01'"]
    filled = fill(hide(pd.DataFrame({"admitted": admitted, "left": left})), rules=rules)
    assert (filled["left"] - filled["admitted"]).dt.days.between(0, 399).all()
    assert filled["admitted"].min() >= pd.Timestamp("2020-01-01")


def test_products_of_whole_numbers_and_maxima(fill, hide, rng):
    table = pd.DataFrame(rng.integers(0, 60, (80, 2)), columns=["rows", "seats"])
    table = table.assign(places=table.prod(axis=1), longest=table.max(axis=1)).astype("Int64")
    rules = ["places == rows * seats", "longest == max(rows, seats)"]
    filled = fill(hide(table, 0.4), rules=rules)
    assert (filled["places"] == filled["rows"] * filled["seats"]).all()
    assert (filled["longest"] == filled[["rows", "seats"]].max(axis=1)).all()


@pytest.mark.parametrize("seed", range(3))
def test_formulas_with_branches_that_share_holes_are_kept(fill, seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.lognormal(3, 1, (3, 100)).round(2)
    formulas = {"low": "min(c, a)", "gap": "abs(a - b)", "square": "(b - c) ** 2"}

    def derive(a, b, c):
        return np.column_stack([np.minimum(c, a), abs(a - b), (b - c) ** 2])

    table = pd.DataFrame(np.column_stack([a, b, c, derive(a, b, c)]), columns=[*"abc", *formulas])
    filled = fill(table.mask(rng.random(table.shape) < 0.4), derived=formulas, find_rules=False)
    assert np.allclose(filled[list(formulas)], derive(filled["a"], filled["b"], filled["c"]))


def test_a_ratio_that_was_observed_exactly_is_kept_exactly_beside_a_sum(fill, hide, rng):
    table = pd.DataFrame(rng.lognormal(8, 0.5, (150, 3)).round(2), columns=list("abc"))
    holed = hide(table.eval("total = a + b \n ratio = c / b"), 0.4)
    filled = fill(holed, rules="total == a + b", derived={"ratio": "c / b"})
    assert np.allclose(filled["ratio"], filled["c"] / filled["b"], rtol=1e-9, atol=0)
    assert np.allclose(filled["total"], filled["a"] + filled["b"], rtol=1e-12, atol=0)


def test_the_parts_of_an_observed_total_keep_their_zeros(hide, rng):
    parts = pd.DataFrame(rng.lognormal(8, 0.5, (900, 3)) * (rng.random((900, 3)) < 0.5))
    holed = hide(parts, 0.5).assign(total=parts.sum(axis=1)).rename(columns=str)
    drawn = svmimpute.draw(holed, 1, rules="`0` + `1` + `2` == total", n_jobs=1)[0]
    fills = drawn.to_numpy()[holed.isna()]
    assert np.mean(fills == 0) == pytest.approx(0.5, abs=0.04)
    assert fills[fills != 0].min() > 1


def test_a_drawn_split_suits_the_size_of_its_total(rng):
    large, small = rng.normal([[1000], [50]], [[100], [10]], (2, 800))
    large *= rng.random(800) < 0.5
    table = pd.DataFrame({"large": large, "small": small, "total": large + small})
    table.loc[:399, ["large", "small"]] = np.nan
    drawn = svmimpute.draw(table, 1, rules="large + small == total", n_jobs=1)[0][:400]
    assert np.mean((drawn["large"] == 0) == (large[:400] == 0)) > 0.95


def test_a_remainder_far_beyond_the_errors_goes_to_the_least_certain_part(rng):
    table = pd.DataFrame({"steady": rng.normal(100, 5, 200), "loose": rng.normal(100, 15, 200)})
    table["total"] = table.sum(axis=1)
    imputer = svmimpute.SVMImputer(
        rules="steady + loose == total", inputs={"steady": ["loose"], "loose": ["steady"]}, n_jobs=1
    )
    rows = pd.DataFrame({"steady": np.nan, "loose": np.nan, "total": [220.0, 1200.0]})
    shares = (imputer.fit(table).transform(rows)["steady"] - 100) / (rows["total"] - 200)
    assert shares[0] == pytest.approx(5**2 / (5**2 + 15**2), abs=0.06) and shares[1] < 0.03


def bodies(rng, n):
    height = rng.normal(172, 9, n)
    weight = rng.normal(25, 3.5, n) * (height / 100) ** 2
    bmi = weight / (height / 100) ** 2
    pressure = 4 * bmi + rng.normal(0, 4, n)
    return pd.DataFrame({"height": height, "weight": weight, "bmi": bmi, "pressure": pressure})


BMI = {"bmi": "weight / (height / 100) ** 2"}


def test_a_derived_column_and_its_sources_agree(fill, hide, rng):
    table = bodies(rng, 150).assign(obese=lambda t: (t["bmi"] >= 30).astype("boolean"))
    holed = hide(table, 0.3)
    filled = fill(holed, derived={"obese": "bmi >= 30"} | BMI)
    assert np.allclose(filled["bmi"], filled["weight"] / (filled["height"] / 100) ** 2, rtol=1e-9)
    assert (filled["obese"] == (filled["bmi"] >= 30)).all()
    settled = holed[["height", "weight", "bmi"]].isna().sum(axis=1) == 1
    assert np.allclose(filled[settled].iloc[:, :3], table[settled].iloc[:, :3])


def test_a_derived_column_informs_others_and_does_not_hold_its_sources_still(rng):
    table = bodies(rng, 1600)
    holed, rows = table.copy(), slice(0, 799)
    holed.loc[rows, ["weight", "bmi"]] = np.nan
    holed.loc[800:1199, "pressure"] = np.nan
    before, after = (
        svmimpute.draw(holed, 1, max_iter=sweeps, derived=BMI, n_jobs=1)[0] for sweeps in (3, 4)
    )
    # Given the pressure, one sweep's draw says little of the next.
    left = [t.loc[rows].eval("bmi - pressure / 4") for t in (before, after)]
    assert abs(left[0].corr(left[1])) < 0.3
    assert after.loc[rows, "bmi"].std() == pytest.approx(table["bmi"].std(), rel=0.15)
    assert after["bmi"][800:1200].corr(after["pressure"][800:1200]) > 0.9


def test_draws_split_an_observed_total_with_the_right_spread(rng):
    a, b = rng.normal(50, [[3], [6]], (2, 1200))
    table = pd.DataFrame({"a": a, "b": b, "total": a + b})
    table.loc[:599, ["a", "b"]] = np.nan
    first, second = svmimpute.draw(table, 2, rules="a + b == total", n_jobs=1)
    slope = np.polyfit(first["total"][:600], first["a"][:600], 1)[0]
    assert slope == pytest.approx(9 / 45, abs=0.05)
    given_the_total = np.sqrt(9 * 36 / 45)
    apart = (first["a"] - second["a"])[:600].std() / np.sqrt(2)
    assert apart == pytest.approx(given_the_total, rel=0.12)


def test_rows_that_already_break_a_rule_are_filled_counted_and_named(rng):
    table = firms(rng)
    table.loc[3, "total"] += 5
    table.loc[[3, 8, 20], "profit"] = None
    table.loc[8, ["turnover", "other", "total"]] = [100, None, 60]
    with pytest.warns(UserWarning, match=r"other == total' in 2 rows, first in row 3 "):
        imputer = svmimpute.SVMImputer(rules=SUMS, columns=["other", "profit"], n_jobs=1)
        filled = imputer.fit_transform(table)
    assert filled.loc[8, "other"] == 0 and filled.eval(SUMS[1], engine="python").all()
    first, second = imputer.report_.rules[:2]
    assert (first.broken, first.rows, second.broken, second.deduced) == (2, (3, 8), 0, 3)
    assert "rows 3, 8 (counting from 0)" in " ".join(str(imputer.report_).split())


def test_a_rule_may_read_a_column_that_no_model_does(fill, hide, rng):
    table = firms(rng)
    holed = hide(table, columns=["other"])
    filled = fill(holed, rules=SUMS[0], columns=["other"], inputs=["costs"])
    pd.testing.assert_frame_equal(filled, table)


def test_a_cell_that_does_not_apply_stays_empty_and_binds_nothing(fill, hide, rng):
    table = firms(rng).assign(trades=rng.choice(["yes", "no"], 120))
    table.loc[table["trades"] == "no", "other"] = None
    filled = fill(hide(table), rules=SUMS, not_applicable={"other": {"trades": "no"}})
    assert (filled["other"].isna() == (filled["trades"] == "no")).all()
    assert all(filled.dropna().eval(rule, engine="python").all() for rule in SUMS)


def test_panels_keep_rules(fill, hide, rng):
    table = firms(rng).assign(firm=np.arange(120) // 10, year=np.arange(120) % 10)
    holed = hide(table, 0.35, table.columns[:5])
    filled = fill(holed, rules=SUMS, groups="firm", time="year")
    assert all(filled.eval(rule, engine="python").all() for rule in SUMS)


def test_a_saved_model_keeps_its_rules_in_new_rows(hide, rng, tmp_path):
    imputer = svmimpute.SVMImputer(rules=SUMS[1], effort="fast", n_jobs=1).fit(firms(rng))
    imputer.save(tmp_path / "model")
    loaded, new = svmimpute.load(tmp_path / "model"), hide(firms(rng), 0.4)
    filled = loaded.transform(new)
    pd.testing.assert_frame_equal(filled, imputer.transform(new))
    assert all(filled.eval(rule, engine="python").all() for rule in SUMS)
    assert loaded.report_.rules == imputer.report_.rules


def test_evaluate_uses_the_rules(rng):
    options = {"columns": ["other"], "find_rules": False, "effort": "fast", "n_jobs": 1}
    scores = svmimpute.evaluate(firms(rng), rules=SUMS[0], **options)
    assert scores["other", "svmimpute"].error == scores["other", "svmimpute draw"].error == 0
