"""Rules that nobody declared are found and kept, and chance is not taken for one."""

import numpy as np
import pandas as pd
import pytest

import svmimpute
from svmimpute._api.filling import code
from svmimpute._options import Controls


def found(table, **options):
    """The texts alone, without the cost of fitting."""
    _, coded, plan, declared = code(table, Controls(**options))
    return [rule.text for rule in declared.book(coded, plan).rules if rule.source == "found"]


def amounts(rng, n=300):
    table = pd.DataFrame(rng.lognormal(5, 1, (n, 3)), columns=list("abc"))
    return table.assign(total=table.sum(axis=1))


def test_a_hidden_total_is_exact(fill, hide, rng):
    table = amounts(rng)
    assert np.allclose(fill(hide(table, columns=["total"])), table, rtol=1e-12)


def test_finding_can_be_turned_off(fill, hide, rng):
    holed = hide(amounts(rng), columns=["total"])
    assert found(holed) and not found(holed, find_rules=False)


def test_discharge_follows_admission_by_one_to_seven_days(fill, hide, rng):
    admitted = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(0, 3650, 600), unit="D")
    left = admitted + pd.to_timedelta(rng.integers(1, 8, 600), unit="D")
    holed = hide(pd.DataFrame({"admitted": admitted, "left": left}), 0.4, ["left"])
    stays = (fill(holed)["left"] - admitted).dt.days[holed["left"].isna()]
    assert stays.between(1, 7).all() and stays.mean() == pytest.approx(4, abs=0.4)
    assert stays.isin([1, 7]).mean() < 0.4


def test_drawn_stays_have_the_spread_and_the_causes_of_observed_ones(hide, rng):
    admitted, severity = rng.integers(0, 3650, 800), rng.integers(0, 5, 800)
    left = admitted + 1 + rng.poisson(1 + 2 * severity)
    table = pd.DataFrame({"admitted": admitted, "left": left, "severity": severity})
    holed = hide(table.astype("Int64"), 0.3, ["admitted", "left"])
    drawn = svmimpute.draw(holed, 1, n_jobs=1)[0][holed.isna().any(axis=1)].astype(int)
    stays = drawn["left"] - drawn["admitted"]
    assert stays.min() >= 1 and stays.std() == pytest.approx((left - admitted).std(), rel=0.12)
    assert np.polyfit(drawn["severity"], stays, 1)[0] == pytest.approx(2, abs=0.3)


def test_draws_keep_the_spread_that_a_rounded_rule_leaves(hide, rng):
    days = rng.uniform(0, 7300, 500)
    holed = hide(pd.DataFrame({"days": days, "years": (days / 365).round()}), 0.4, ["days"])
    draws = svmimpute.draw(holed, 5, max_iter=2, rules="days == 365 * years within 183", n_jobs=1)
    seen = holed.eval("days - 365 * years")
    left = pd.concat(drawn.eval("days - 365 * years")[seen.isna()] for drawn in draws)
    assert left.std() == pytest.approx(seen.std(), rel=0.1) and left.abs().max() <= 183


def test_no_shares_means_no_dividends(fill, hide, rng):
    owns = rng.random(400) < 0.4
    table = pd.DataFrame({"owns": owns, "age": rng.normal(50, 9, 400)})
    table["dividends"] = owns * rng.lognormal(6, 1, 400)
    filled = fill(hide(table, columns=["dividends"]))
    assert (filled["dividends"][~owns] == 0).all()


@pytest.mark.parametrize("n_towns", [40, 8])
def test_postcodes_exist_and_lie_in_their_town(fill, hide, rng, n_towns):
    codes, place = rng.choice(np.arange(10_000, 99_999), 40, False), rng.integers(40, size=800)
    table = pd.DataFrame({"postcode": pd.array(codes[place]), "rent": rng.normal(size=800)})
    table["town"] = [f"town {k % n_towns}" for k in place]
    pairs = fill(hide(table))[["postcode", "town"]].itertuples(index=False)
    assert set(pairs) <= set(table[["postcode", "town"]].itertuples(index=False))


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (lambda t: t.a - t.b, "a == b + y"),
        (lambda t: t.a * t.b, "y == a * b"),
        (lambda t: (100 * t.a / t.b).round(1), "y == 100 * a / b"),
        (lambda t: 1.8 * t.a + 32, "y == 1.8 * a + 32"),
        (lambda t: t.a * t.c / t.c.max(), None),
        (lambda t: t.a + t.c.sample(frac=1, random_state=0).to_numpy(), "a <= y"),
    ],
)
def test_each_kind_of_rule_is_found_in_a_form_that_the_true_rows_keep(hide, rng, formula, text):
    table = amounts(rng).drop(columns="total").assign(y=formula)
    texts = found(hide(table, 0.2))
    assert text is None or any(sorted(t.split()) == sorted(text.split()) for t in texts), texts
    assert not any(rule.broken for rule in svmimpute.draw(table, rules=texts).report.rules)


def test_an_invoice_adds_up_to_the_cent(fill, hide, rng):
    table = pd.DataFrame(
        {"n": rng.integers(1, 20, 300), "price": rng.lognormal(3, 1, 300).round(2)}
    )
    table["net"] = (table["n"] * table["price"]).round(2)
    table["tax"] = (0.19 * table["net"]).round(2)
    holed = hide(table.assign(gross=table["net"] + table["tax"]).astype({"n": "Int64"}))
    assert {"tax == 0.19 * net within 0.005", "gross == net + tax"} <= set(found(holed))
    filled = fill(holed).astype(float)
    for miss in ("gross - net - tax", "tax - 0.19 * net", "net - n * price"):
        assert filled.eval(miss).abs().max() < 0.00501, miss


def test_a_sum_of_large_amounts_that_were_rounded_apart_is_found(hide, rng):
    table = (200 * amounts(rng)).round(2)
    assert "total == a + b + c within 0.01" in found(hide(table, 0.2))


def test_a_guessed_number_does_not_overrule_a_surer_one_that_it_fixes(rng):
    firm = rng.integers(100, size=800)
    sector = rng.integers(1, 6, 100)[firm]
    table = pd.DataFrame({"firm": firm, "sector": sector, "x": rng.normal(sector, 0.1)})
    holed = table.astype({"firm": "Int64", "sector": "Int64"})
    holed.loc[:99, ["firm", "sector"]] = None
    filled = svmimpute.impute(holed, n_jobs=1)
    assert (filled.groupby("firm")["sector"].nunique() == 1).all()
    assert (filled["sector"] == sector)[:100].mean() > 0.9


def test_many_shares_add_up_to_the_whole(fill, hide, rng):
    shares = pd.DataFrame(100 * rng.dirichlet(np.ones(12), 250))
    assert np.allclose(fill(hide(shares, 0.12)).sum(axis=1), 100)


def test_a_sum_is_found_among_many_columns_though_no_row_is_complete(hide, rng):
    table = pd.DataFrame(rng.lognormal(size=(400, 150))).add_prefix("c")
    table["total"] = table["c3"] + table["c70"] + table["c140"]
    texts = found(hide(table, 0.15))
    assert any(set(t.split()) == {"total", "==", "+", "c3", "c70", "c140"} for t in texts)


def test_independent_columns_have_no_rules(hide, rng):
    kinds = [
        lambda n: rng.normal(rng.normal(0, 2), 1, n),
        lambda n: rng.lognormal(rng.normal(), 2, n).round(1),
        lambda n: rng.poisson(rng.uniform(0.1, 5), n),
        lambda n: (rng.random(n) < 0.2) * rng.lognormal(size=n),
        lambda n: rng.choice(list("abcd"), n, p=[0.7, 0.2, 0.07, 0.03]),
    ]
    sizes = rng.choice([15, 60, 300], 60)
    tables = (pd.DataFrame({k: kinds[k % 5](n) for k in range(10)}) for n in sizes)
    assert not [texts for table in tables if (texts := found(hide(table, 0.2)))]


def test_an_order_that_holds_only_because_the_holes_hide_its_exceptions_is_not_kept(rng):
    x, a = rng.normal(size=(2, 800))
    table = pd.DataFrame({"x": x, "a": a, "b": a + 0.6 - x + rng.normal(0, 0.05, 800)})
    table.loc[x > 0.3, "b"] = np.nan
    assert (table.dropna().eval("a <= b")).all() and not found(table)


def test_a_found_rule_gives_way_to_a_new_row_and_to_a_declared_rule(rng):
    table = amounts(rng)
    imputer = svmimpute.SVMImputer(effort="fast", n_jobs=1).fit(table)
    odd = pd.DataFrame([[900, 50, np.nan, 100], [10, 20, np.nan, 100]], columns=table.columns)
    assert imputer.transform(odd)["c"].tolist() == [pytest.approx(500, abs=500), 70]
    table = table[table["c"] >= 80].copy()
    table.iloc[0] = odd.iloc[1]
    assert svmimpute.impute(table, rules="c >= 80", effort="fast", n_jobs=1)["c"].iloc[0] >= 80


def test_what_is_declared_is_not_found_again(hide, rng):
    holed = hide(amounts(rng))
    texts = found(holed, rules=["total >= a", "c + b + a == total"])
    assert set(found(holed)) - set(texts) == {"a <= total", "total == a + b + c"}


def test_a_found_rule_reads_only_what_inputs_allows(hide, rng):
    holed = hide(amounts(rng), columns=["total"])
    assert not [text for text in found(holed, inputs={"total": ["a", "b"]}) if "c" in text]


def test_the_report_lists_the_rule_with_its_evidence_as_text(hide, rng):
    holed = hide(amounts(rng), columns=["total"]).rename(columns={"a": "<b>a"})
    report = svmimpute.SVMImputer(columns=["total"], n_jobs=1).fit(holed).report_
    rule, holes = report.rules[0], holed["total"].isna().sum()
    assert (rule.source, rule.deduced, rule.support) == ("found", holes, 300 - holes)
    assert "`<b>a`" in rule.text and rule.text in str(report) and rule.text in report.methods()
    assert f"held in {300 - holes} rows" in report.to_html() and "<b>a" not in report.to_html()


@pytest.fixture
def overtaking(rng):
    """Two series, of which the lower passes the other after the first 400 times."""
    time = np.arange(800)
    a = 100 + rng.normal(0, 0.5, 800).cumsum()
    gap = 3 + 3 * np.sin(time / 20) + rng.uniform(0, 0.2, 800) - np.maximum(time - 400, 0) / 10
    whole = pd.DataFrame({"time": time, "a": a, "b": a + gap})
    holed = whole.assign(b=whole["b"].mask(rng.random(800) < 0.2))
    assert "a <= b" in found(holed[:400])
    return whole, holed


def test_a_series_drops_a_found_rule_that_its_later_rows_refute(overtaking):
    whole, holed = overtaking
    filled = svmimpute.SVMImputer(time="time").fit(holed[:400]).transform(holed[600:])
    assert (filled["b"] - whole["b"][600:]).abs().max() < 2


def test_independent_rows_that_refute_a_found_rule_get_a_warning(overtaking):
    imputer = svmimpute.SVMImputer(effort="fast").fit(overtaking[1][:400])
    with pytest.warns(UserWarning, match=r"found in fitting: .*'a <= b' in 1\d\d rows"):
        imputer.transform(overtaking[1][600:])
