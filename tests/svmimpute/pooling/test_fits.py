"""Each kind of fit gives up its own labels, scale and degrees of freedom."""

from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from svmimpute import pool


def test_identical_fits_keep_their_own_test_under_cluster_robust_errors(tables):
    plain = smf.ols("z ~ a + b", tables[0])
    for fit in (
        plain.fit(cov_type="cluster", cov_kwds={"groups": tables[0].g}, use_t=True),
        plain.fit().get_robustcov_results("cluster", groups=tables[0].g),
    ):
        pooled = pool([fit] * 5)
        assert pooled.names == ("Intercept", "a", "b")
        assert_allclose(pooled.p_value, fit.pvalues)
        assert_allclose(np.column_stack([pooled.ci_low, pooled.ci_high]), fit.conf_int())
        assert pooled.wald_test(["a", "b"]).p_value == pytest.approx(fit.f_test("a, b").pvalue)
        assert not pooled.fmi.any()


def test_five_clusters_never_give_more_than_four_degrees_of_freedom(tables):
    options = {"cov_type": "cluster", "cov_kwds": {"groups": tables[0].g}}
    assert pool([smf.glm("z ~ a", table).fit(**options) for table in tables]).df.max() < 4


def test_a_cox_model_matches_mice_and_keeps_its_names(tables):
    pooled = pool([smf.phreg("time ~ a + b", t, status=t.event).fit() for t in tables])
    assert pooled.names == ("a", "b")
    assert_allclose(pooled.estimate, [0.789359053722, 0.409884713779], rtol=1e-6)
    assert_allclose(pooled.df, [4.38412392840, 8.91915701915], rtol=1e-6)


def test_a_mixed_models_variance_is_on_the_datas_scale_as_in_mitml(tables):
    fits = [smf.mixedlm("z ~ a + b", t, groups=t.g).fit(reml=False) for t in tables]
    pooled = pool(fits)
    assert pooled.estimate[pooled.names.index("Group Var")] == pytest.approx(1.44389, rel=1e-4)
    tenfold = [smf.mixedlm("I(10 * z) ~ a + b", t, groups=t.g).fit(reml=False) for t in tables]
    assert_allclose(pool(tenfold).std_error / pooled.std_error, [10, 10, 10, 100], rtol=1e-4)


def test_models_of_several_equations_keep_each_estimate_beside_its_name_and_error(tables):
    table = tables[0].assign(level=np.arange(40) % 3)
    logit = smf.mnlogit("level ~ a + b", table).fit(disp=0)
    series = sm.tsa.VAR(table[["y", "a"]]).fit(2)
    for fit, name, cell in ((logit, "2:a", ("a", 1)), (series, "L2.y:a", ("L2.y", "a"))):
        pooled = pool([fit, fit])
        at = pooled.names.index(name)
        assert pooled.estimate[at] == pytest.approx(fit.params.loc[cell])
        assert pooled.std_error[at] == pytest.approx(fit.bse.loc[cell])
    bare = sm.tsa.VAR(table[["y", "a"]].to_numpy()).fit(2)
    assert_allclose(pool([bare, bare]).p_value, pooled.p_value)


def test_coefficients_that_cannot_be_matched_to_their_covariance_are_refused():
    fit = SimpleNamespace(params=np.eye(2), bse=np.full((2, 2), 3), cov_params=lambda: np.eye(4))
    with pytest.raises(ValueError, match="cannot be matched"):
        pool([fit, fit])


def test_fits_to_bare_arrays_are_known_by_position(tables):
    assert pool([sm.OLS(t.y.values, t[["a", "b"]].values).fit() for t in tables]).names == (0, 1)
