"""Pooling agrees with R. The figures are what mice 3.15.0 and mitml printed for the same input."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from svmimpute import pool

ESTIMATES = [0.61, 0.55, 0.72, 0.58, 0.66]
VARIANCES = [0.012, 0.011, 0.013, 0.0125, 0.0118]
FIGURES = ("estimate", "std_error", "df", "p_value", "ci_low", "ci_high", "fmi")


@pytest.mark.parametrize(
    ("df_complete", "df", "fmi"),
    [
        (None, 41.436077365027870, 0.341723947619613),
        (498, 36.957128033504461, 0.345201588267974),
        (10, 5.112856325117871, 0.480627511245706),
    ],
)
def test_one_quantity_matches_pool_scalar(df_complete, df, fmi):
    pooled = pool(ESTIMATES, VARIANCES, df_complete=df_complete)
    got = [pooled.estimate, pooled.std_error**2, pooled.df, pooled.fmi]
    assert_allclose(got, [0.624, 0.017496, df, fmi], rtol=1e-12)
    assert all(type(getattr(pooled, name)) is float for name in FIGURES)


def test_regressions_match_mice_and_keep_their_names(fits):
    pooled = pool(fits)
    assert pooled.names == ("Intercept", "a", "b", "c")
    mice = {
        "estimate": [1.06639072195783, 0.33618718246430, 0.24179504532782, -0.00542776477786],
        "std_error": [0.235151586962, 0.293752974763, 0.202196927246, 0.517035314830],
        "df": [23.17871734089, 5.64126404333, 17.57063661848, 16.29882196276],
        "p_value": [0.000145933141593, 0.298659397773536, 0.247648811263340, 0.991751497183030],
        "ci_low": [0.580150059536, -0.393827124786, -0.183750234484, -1.099862740856],
        "ci_high": [1.55263138438, 1.06620148971, 0.66734032514, 1.08900721130],
        "fmi": [0.238005229731, 0.714042203682, 0.334135140229, 0.359536417959],
    }
    for name, expected in mice.items():
        assert_allclose(getattr(pooled, name), expected, rtol=1e-8, err_msg=name)


@pytest.mark.parametrize(
    ("m", "df_complete", "expected"),
    [
        (5, None, (1.32968492367, 7.68382114081, 0.319224759412)),
        (5, np.inf, (1.32968492367, 15.9915796768, 0.292283726111)),
        (3, np.inf, (1.21088410085, 123.377009736, 0.30144939004)),
    ],
)
def test_wald_test_matches_d1(fits, m, df_complete, expected):
    test = pool(fits[:m], df_complete=df_complete).wald_test(["a", "b"])
    assert test.df_num == 2
    assert_allclose((test.statistic, test.df_denom, test.p_value), expected, rtol=1e-8)


@pytest.mark.parametrize(("m", "df_complete"), [(2, 36), (3, 36), (5, 5)])
def test_wald_test_stays_within_the_sample_where_reiters_formula_fails(fits, m, df_complete):
    test = pool(fits[:m], df_complete=df_complete).wald_test(["a", "b"])
    assert 0 < test.df_denom < df_complete


def test_wald_test_of_equal_analyses_is_the_plain_f_test(fits):
    test = pool([fits[0]] * 5).wald_test([1, "b"], null=[0.1, 0.2])
    assert test.statistic == pytest.approx(fits[0].f_test("a = 0.1, b = 0.2").fvalue)


def test_results_arrays_series_and_frames_agree(fits):
    expected = pool(fits)
    params, variances = [fit.params for fit in fits], [fit.bse**2 for fit in fits]
    for pooled in (
        pool(fit for fit in fits),
        pool(params, variances, df_complete=36),
        pool(params, [fit.cov_params() for fit in fits], df_complete=36),
        pool(pd.DataFrame(params), pd.DataFrame(variances), df_complete=36),
    ):
        pd.testing.assert_frame_equal(
            pd.DataFrame(pooled.to_dict()), pd.DataFrame(expected.to_dict())
        )
    bare = pool(np.array(params), np.array(variances), df_complete=36)
    assert bare.names == (0, 1, 2, 3)
    assert_allclose(bare.ci_low, expected.ci_low)


def test_ratios_match_mices_exponentiated_summary(tables):
    pooled = pool([smf.logit("high ~ a + b + c", t).fit(disp=0) for t in tables], exponentiate=True)
    got = [getattr(pooled, name)[2] for name in ("estimate", "std_error", "ci_low", "ci_high")]
    assert_allclose(got, [1.633716974407, 0.525807368140, 0.5491076017106, 4.86067055738], 1e-6)
    assert pooled.p_value[2] == pytest.approx(0.360657076915)
    assert "exponentiated" in str(pooled)


def test_monte_carlo_errors_match_a_jackknife_of_mices_pool(fits):
    pooled = pool(fits)
    mice = [0.0401569129401, 0.0950300885236, 0.0422863632948, 0.1127819327963]
    assert_allclose(pooled.mc_error, mice, rtol=1e-9)
    errors = pooled.mc_errors()
    assert errors.keys() == pooled.to_dict().keys()
    got = [errors[name][1] for name in ("estimate", "std_error", "p_value")]
    assert_allclose(got, [0.0950300885236, 0.0991013030105, 0.0989415344030], rtol=1e-8)
    with pytest.raises(ValueError, match="at least 3"):
        pool(fits[:2]).mc_errors()


@pytest.mark.parametrize("cv", [0.05, 0.02])
def test_the_imputations_needed_make_standard_errors_as_steady_as_asked(cv):
    rng = np.random.default_rng(0)

    def pooled(m, repeats):  # a third of the information is missing
        return pool(rng.normal(0, np.sqrt(0.5), (m, repeats)), np.ones((m, repeats)))

    errors = pooled(pooled(2000, 1).imputations_needed(cv=cv), 2000).std_error
    assert 0.8 * cv < errors.std() / errors.mean() < cv


def test_the_imputations_needed_follow_the_terms_that_matter(fits):
    pooled = pool(fits)
    assert pooled.imputations_needed() == pooled.imputations_needed("a") == 162
    assert pooled.imputations_needed(["b", "c"]) < 100
    assert pool([fits[0]] * 3).imputations_needed() == 2
    with pytest.raises(ValueError, match="cv must"):
        pooled.imputations_needed(cv=5)


def test_prints_a_line_for_each_term(fits):
    title, header, *lines = str(pool(fits, confidence=0.9)).splitlines()
    assert "5 tables, 90%" in title
    assert set(header.split()) == {"term", *FIGURES}
    assert lines[1].split()[:5] == ["a", "0.3362", "0.2938", "5.6", "0.714"]


def test_equal_estimates_give_the_complete_data_interval():
    pooled = pool([2.0] * 4, [0.25] * 4, confidence=0.8)
    assert pooled.ci_high == pytest.approx(2 + 0.5 * stats.norm.ppf(0.9))
    assert pooled.fmi == pytest.approx(0, abs=1e-6)
    assert pool([2.0, 2.0], [0.0, 0.0]).ci_low == 2


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(-10, 10), st.floats(0.01, 10)), min_size=2, max_size=20),
    st.floats(1, 1000),
    st.sampled_from([1e-6, 7.0, 1e9]),
)
def test_units_change_nothing_and_df_never_exceeds_the_samples(pairs, df_complete, unit):
    estimates, variances = np.array(pairs).T
    pooled = pool(estimates, variances, df_complete=df_complete)
    scaled = pool(estimates * unit, variances * unit**2, df_complete=df_complete)
    assert 0 < pooled.df <= df_complete
    assert 0 <= pooled.fmi <= 1
    assert_allclose([scaled.std_error / unit, scaled.df], [pooled.std_error, pooled.df], rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1.0], [1.0]), {}, "at least 2"),
        ((1.0, 1.0), {}, "at least 2"),
        (([1, 2, 3], [1, 2]), {}, "variances has shape"),
        (([1, 2], [1, -2]), {}, "negative"),
        (([1, np.nan], [1, 2]), {}, "NaN or infinity for table 1"),
        (([[1, 2], [1]], [1, 2]), {}, "equally many"),
        ((["a", "b"], [1, 2]), {}, "must hold numbers"),
        (([1, 2], [1, 2]), {"df_complete": 0}, "df_complete"),
        (([1, 2], [1, 2]), {"confidence": 95}, "confidence"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        pool(*arguments, **options)


def test_estimates_need_their_variances():
    with pytest.raises(TypeError, match="needs the variances"):
        pool(ESTIMATES)


def test_models_with_different_terms_are_refused(fits, tables):
    with pytest.raises(ValueError, match="same terms"):
        pool([fits[0], smf.ols("y ~ b + a + c", tables[1]).fit()])


def test_bad_wald_tests_are_named(fits):
    pooled = pool(fits)
    for terms, message in ((["a", "z"], "no term 'z'"), ([], "each once"), (["a", 1], "each once")):
        with pytest.raises(ValueError, match=message):
            pooled.wald_test(terms)
    with pytest.raises(ValueError, match="null must be"):
        pooled.wald_test(["a", "b"], null=[1, 2, 3])
    with pytest.raises(ValueError, match="needs their covariances"):
        pool(np.eye(2), np.ones((2, 2))).wald_test([0, 1])
    with pytest.raises(ValueError, match="singular"):
        pool(np.eye(2), np.ones((2, 2, 2))).wald_test([0, 1])


def test_a_terms_name_is_printed_as_text():
    estimates = [pd.Series({"a\n\x1b[2J": value}) for value in (1.0, 2.0)]
    assert str(pool(estimates, estimates)).splitlines()[2].startswith(r"a\n\x1b[2J  ")
