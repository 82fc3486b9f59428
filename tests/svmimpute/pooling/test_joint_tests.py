"""Pooled tests agree with R. The figures are what mice 3.15.0 and mitml 0.4.4 printed."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import log_expit

from svmimpute import pool, pool_likelihood_ratios, pool_statistics


def figures(test):
    return test.statistic, test.df_num, test.df_denom, test.p_value


@pytest.fixture(scope="module")
def null_fits(tables):
    return [smf.ols("y ~ c", table).fit() for table in tables]


@pytest.mark.parametrize(
    "factor", ["f", "C(f)", "C(f, Treatment('q'))", "C(f, levels=['r','p','q'])"]
)
def test_a_factor_is_tested_by_its_name_as_d1_does(tables, factor):
    pooled = pool([smf.ols(f"y ~ a + {factor}", table).fit() for table in tables])
    assert_allclose(
        figures(pooled.wald_test("f")), [0.779483710798, 2, 10.8628504401, 0.48268791534]
    )


@pytest.mark.parametrize(
    ("formula", "term", "at"),
    [
        ("y ~ a * f", "f", [1, 2]),
        ("y ~ a * f", "a", [3]),
        ("y ~ a * f", "f:a", [4, 5]),
        ("y ~ a * f", ["f", "a:f"], [1, 2, 4, 5]),
        ("y ~ band * a", "band", [1, 2]),
        ("y ~ band * a", "a:band", [4, 5]),
        ("y ~ clock + a", "clock", [1, 2]),
        ("y ~ b + bs(a, df=3)", "a", [2, 3, 4]),
        ("y ~ b + bs(a, df=3)", "bs(a, df=3)", [2, 3, 4]),
        ("y ~ C(Q('my f')) + a", "my f", [1, 2]),
    ],
)
def test_a_formulas_term_stands_for_its_coefficients(tables, formula, term, at):
    more = [
        t.assign(band=pd.cut(t.b, [-1, -0.4, 0.4, 1]), clock=t.f + ":30", **{"my f": t.f})
        for t in tables
    ]
    pooled = pool([smf.ols(formula, table).fit() for table in more])
    assert pooled.wald_test(term) == pooled.wald_test(at)


def test_a_misspelt_level_is_not_taken_for_its_whole_factor(tables):
    with pytest.raises(ValueError, match="no term"):
        pool([smf.ols("y ~ f", table).fit() for table in tables]).wald_test("f[T.x]")


def test_a_term_is_tested_in_all_the_equations_of_a_model(tables):
    pooled = pool([smf.mnlogit("g ~ a + b", table).fit(disp=0) for table in tables])
    assert pooled.wald_test("a") == pooled.wald_test(["1:a", "2:a", "3:a", "4:a"])


def test_statistics_pool_as_d2_does(fits, null_fits):
    wald = [2 * fit.f_test("a, b").fvalue for fit in fits]
    ratios = [2 * (fit.llf - null.llf) for fit, null in zip(fits, null_fits, strict=True)]
    expected = [0.336675390715, 2, 6.25372703579, 0.726327370162]
    assert_allclose(figures(pool_statistics(wald, 2)), expected)
    expected = [0.563398030374, 2, 7.54001009174, 0.591511397703]
    assert_allclose(figures(pool_statistics(np.array(ratios), df=2.0)), expected)


def test_equal_statistics_give_the_plain_test_and_wild_ones_no_evidence():
    assert pool_statistics([3.841458821] * 4, 1).p_value == pytest.approx(0.05)
    assert pool_statistics([0, 0, 9], 5).p_value == 1


@pytest.mark.parametrize(
    ("statistics", "df", "message"),
    [
        ([1.0], 1, "at least 2"),
        ([1, -2], 1, "negative"),
        ([[1, 2], [1, 2]], 1, "one χ²"),
        ([1, np.nan], 1, "NaN"),
        ([1, 2], 0, "df must"),
        ([1, 2], 1.5, "df must"),
    ],
)
def test_bad_statistics_are_named(statistics, df, message):
    with pytest.raises(ValueError, match=message):
        pool_statistics(statistics, df)


@pytest.mark.parametrize(
    ("m", "expected"),
    [
        (5, [1.04096614387, 2, 13.1196158797, 0.380531604777]),
        (3, [1.20975936479, 2, 82.0004314433, 0.303535966649]),
    ],
)
def test_likelihood_ratios_pool_as_d3_does(fits, null_fits, m, expected):
    assert_allclose(figures(pool_likelihood_ratios(fits[:m], null_fits[:m])), expected)


def test_mixed_models_pool_as_in_mitml(tables):
    both = [
        [smf.mixedlm(formula, t, groups=t.g).fit(reml=False) for t in tables]
        for formula in ("z ~ a + b", "z ~ 1")
    ]
    assert pool_likelihood_ratios(*both).p_value == pytest.approx(0.387748349716, rel=1e-4)


def test_logistic_ratios_follow_meng_and_rubins_formula_from_either_kind_of_fit(tables):
    def deviances(fits):
        signed = [
            (2 * t.high - 1).to_numpy()[:, None] * f.model.exog
            for t, f in zip(tables, fits, strict=True)
        ]
        own = [fit.params.to_numpy() for fit in fits]
        choices = (own, [np.mean(own, axis=0)] * 5)
        return np.array(
            [-2 * log_expit(np.einsum("mij,mj->mi", signed, b)).sum() / 5 for b in choices]
        )

    formulas = ("high ~ a + b + c", "high ~ c")
    logits = [[smf.logit(formula, t).fit(disp=0) for t in tables] for formula in formulas]
    glms = [[smf.glm(f, t, family=sm.families.Binomial()).fit() for t in tables] for f in formulas]
    own, pooled = deviances(logits[1]) - deviances(logits[0])
    for both in (logits, glms):
        statistic = pool_likelihood_ratios(*both).statistic
        assert statistic == pytest.approx(pooled / (2 * (1 + 6 / 8 * (own - pooled))))


@pytest.mark.parametrize(
    "fit",
    [
        lambda terms, t: smf.phreg(f"time ~ {terms}", t, status=t.event).fit(),
        lambda terms, t: smf.mnlogit(f"g ~ {terms}", t).fit(disp=0),
        lambda terms, t: smf.wls(f"y ~ {terms}", t, weights=1 + t.g).fit(),
        lambda terms, t: smf.poisson(f"g ~ {terms}", t).fit(disp=0),
    ],
)
def test_identical_fits_give_the_plain_likelihood_ratio(tables, fit):
    full, null = fit("a + b", tables[0]), fit("a", tables[0])
    test = pool_likelihood_ratios([full] * 3, [null] * 3)
    assert test.statistic * test.df_num == pytest.approx(2 * (full.llf - null.llf))


def test_ratios_that_would_be_wrong_are_refused(tables, fits, null_fits):
    for larger, smaller, message in (
        (null_fits, fits, "larger model first"),
        (fits, null_fits[:4], "same tables"),
        (fits, [smf.ols("y ~ c", t[1:]).fit() for t in tables], "same tables and rows"),
        ([smf.ols("y ~ a + c", t).fit(cov_type="HC1") for t in tables], null_fits, "wald_test"),
        ([smf.gee("y ~ a + c", "g", t).fit() for t in tables], null_fits, "wald_test"),
        ([smf.rlm("y ~ a + c", t).fit() for t in tables], null_fits, "wald_test"),
        ([smf.quantreg("y ~ a + c", t).fit() for t in tables], null_fits, "wald_test"),
        ([smf.mixedlm("z ~ a", t, groups=t.g).fit() for t in tables], null_fits, "reml=False"),
    ):
        with pytest.raises(ValueError, match=message):
            pool_likelihood_ratios(larger, smaller)
    with pytest.raises(TypeError, match="fitted statsmodels"):
        pool_likelihood_ratios([1.0, 2.0], null_fits)
