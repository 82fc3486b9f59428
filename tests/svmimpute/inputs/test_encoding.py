import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from svmimpute._coded import CodedTable
from svmimpute._inputs.encoding import Encoder, LevelEncoding, NumberEncoding

SKEWED = np.random.default_rng(0).gamma(2.0, size=100)


def test_a_number_is_the_mean_of_its_z_score_and_its_normal_score():
    values = np.random.default_rng(0).uniform(size=100)
    normal_scores = stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))
    expected = (stats.zscore(values) + normal_scores) / 2
    np.testing.assert_allclose(
        NumberEncoding.fit(values).encode(values)[:, 0], expected, atol=1e-12
    )


def test_a_skewed_amount_is_its_standardised_logarithm():
    values = np.random.default_rng(0).lognormal(5, 2, 500)
    block = NumberEncoding.fit(values).encode(values)
    np.testing.assert_allclose(block[:, 0], stats.zscore(np.log(values)), atol=0.01)


@pytest.mark.parametrize("factor", [1e-300, 1e-5, 1e300])
def test_the_unit_of_measurement_does_not_matter(factor):
    encoding = NumberEncoding.fit(SKEWED * factor)
    block = encoding.encode(SKEWED * factor)
    np.testing.assert_allclose(block, NumberEncoding.fit(SKEWED).encode(SKEWED), atol=1e-9)
    np.testing.assert_allclose(encoding.decode(block), SKEWED * factor, rtol=1e-9)


@pytest.mark.parametrize("wild", [1e4, -1e12, 1.7e308])
def test_a_wild_value_does_not_set_the_scale(wild):
    values = np.append(SKEWED, wild)
    block = NumberEncoding.fit(values).encode(values)
    np.testing.assert_allclose(block[:-1], NumberEncoding.fit(SKEWED).encode(SKEWED), atol=1e-9)
    assert np.isnan(block[-1, 0])


def test_an_amount_that_is_mostly_zero_keeps_its_large_values():
    values = np.concatenate([np.zeros(950), np.random.default_rng(0).gamma(2.0, 1e4, size=50)])
    assert NumberEncoding.fit(values).typical == pytest.approx(values.mean())


def test_a_long_tail_and_a_rare_flag_are_not_wild_but_a_typo_in_a_constant_is():
    tail = np.random.default_rng(0).lognormal(0, 2, 20_000)
    flag = (np.arange(20_000) < 10).astype(float)
    for values in (tail, flag):
        assert NumberEncoding.fit(values).limits == (values.min(), values.max())
    assert NumberEncoding.fit(np.append(np.full(50, 5.0), 5e9)).typical == 5


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=12))
def test_any_finite_column_has_fills_within_its_range(values):
    encoding = NumberEncoding.fit(np.array(values))
    fills = [encoding.typical, *encoding.restore(np.array([-1e9, 0.0, 1e9]))]
    assert all(min(values) <= fill <= max(values) for fill in fills)
    assert not np.isinf(encoding.encode(np.array(values))).any()


def test_thousands_of_levels_stay_apart_in_a_narrow_block():
    codes = np.concatenate([np.arange(3000.0), np.zeros(500)])
    block = LevelEncoding.fit(codes, 3000).encode(np.arange(3000.0))
    assert block.shape[1] <= 30
    assert len(np.unique(block, axis=0)) == 3000


@pytest.mark.parametrize("n_levels", [1, 2, 5])
def test_a_level_comes_back_from_its_block(n_levels):
    codes = np.arange(20.0) % n_levels
    encoding = LevelEncoding.fit(codes, n_levels)
    np.testing.assert_array_equal(encoding.decode(encoding.encode(codes)), codes)


def test_a_cell_that_is_not_applicable_is_flagged_and_a_hole_is_not():
    values = np.array([[1.0], [2.0], [np.nan], [np.nan]])
    table = CodedTable(values, (0,), not_applicable=np.array([[False], [False], [True], [False]]))
    design = Encoder.fit(table).encode(table)
    assert np.isnan(design[:, 0]).tolist() == [False, False, False, True]
    assert (design[:, 1] > 0).tolist() == [False, False, True, False]
