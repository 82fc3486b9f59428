import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from svmimpute import impute
from svmimpute._coded import CodedTable
from svmimpute._options.settings import STRATEGIES
from svmimpute._saved.records import RECORDS


@pytest.fixture(scope="module")
def usual(fill, hide, curved):
    return fill(hide(curved(400)), {4: 3})


def test_observed_cells_stay_and_holes_take_values_of_their_column(usual):
    holes, given = usual.table.holes, usual.table.values
    np.testing.assert_array_equal(usual.values[~holes], given[~holes])
    assert set(usual.values[:, 4]) == {0, 1, 2}
    np.testing.assert_array_equal(usual.values.min(axis=0), np.nanmin(given, axis=0))
    np.testing.assert_array_equal(usual.values.max(axis=0), np.nanmax(given, axis=0))


def test_the_seed_decides_the_fills_and_n_jobs_does_not(fill, usual):
    np.testing.assert_array_equal(fill(usual.table.values, {4: 3}, n_jobs=3).values, usual.values)
    assert not np.array_equal(fill(usual.table.values, {4: 3}, random_state=1).values, usual.values)


def test_a_rows_fills_do_not_depend_on_its_batch(usual):
    for rows in (slice(None), slice(None, None, -3), *(slice(i, i + 1) for i in range(12))):
        alone = usual.model.fill(CodedTable(usual.table.values[rows], usual.table.n_levels))
        np.testing.assert_allclose(alone, usual.values[rows], atol=1e-5)


def test_a_row_with_no_value_takes_the_means_and_the_mode(usual):
    given = usual.table.values
    mode = np.bincount(given[~np.isnan(given[:, 4]), 4].astype(int)).argmax()
    filled = usual.model.fill(CodedTable(np.full((1, 5), np.nan), usual.table.n_levels))
    np.testing.assert_allclose(filled[0], [*np.nanmean(given[:, :4], axis=0), mode])


@pytest.mark.parametrize(("column", "wild"), [(0, 1e3), (1, -1e300), (3, 1e9)])
def test_one_wild_value_barely_moves_the_other_fills(fill, usual, column, wild):
    values = usual.table.values.copy()
    spreads, row = np.nanstd(values, axis=0), np.flatnonzero(~usual.table.holes.any(axis=1))[0]
    values[row, column] = wild
    filled = fill(values, {4: 3}).values
    assert filled[row, column] == wild
    moves = ((filled - usual.values) / spreads)[:, :4][usual.table.holes[:, :4]]
    assert np.sqrt(np.mean(moves**2)) < 0.05


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**1000])
def test_huge_and_tiny_units_give_the_same_fills(fill, usual, factor):
    units = np.array([factor, 1, factor, 1, 1])
    result = fill(usual.table.values * units, {4: 3})
    np.testing.assert_allclose(result.values / units, usual.values, atol=1e-9)
    assert result.model.choices[0].error / factor == pytest.approx(usual.model.choices[0].error)


def test_constant_copied_and_collinear_columns(fill):
    a, b = np.random.default_rng(0).normal(size=(2, 300))
    truth = np.column_stack([np.full(300, 0.1), np.zeros(300), a, a, b, a - b])
    one_hole_a_row = np.arange(300)[:, None] % 10 == np.arange(6)
    result = fill(np.where(one_hole_a_row, np.nan, truth), {1: 1})
    np.testing.assert_array_equal(result.values[:, :2], truth[:, :2])
    assert max(result.error(truth, j) for j in range(2, 6)) < 0.1


def test_two_observed_values_give_their_mean_and_say_so(fill):
    values = np.column_stack([[1.0, 4.0, *[np.nan] * 8], np.arange(10.0)])
    result = fill(values)
    assert set(result.values[2:, 0]) == {2.5}
    assert result.model.choices[0].strategy == "baseline"
    assert "observed values" in result.model.choices[0].note


def test_a_handful_of_rows_on_a_line_are_enough(fill):
    values = np.column_stack([np.arange(10.0), 2 * np.arange(10.0)])
    values[7, 1] = np.nan
    assert fill(values).values[7, 1] == pytest.approx(14, abs=0.5)


def test_more_columns_than_rows(fill, hide):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(30, 1)) * rng.choice([-1, 1], 90) + rng.normal(0, 0.2, (30, 90))
    result = fill(hide(truth, 0.15), targets=range(4))
    holes = result.table.holes
    assert np.sqrt(np.mean((result.values - truth)[holes] ** 2)) < 0.4


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 30), st.integers(1, 4)),
        elements=st.sampled_from([np.nan, 0, 1, 2]),
        fill=st.nothing(),
    ),
    st.sampled_from(STRATEGIES),
    st.booleans(),
)
def test_any_small_table_is_filled_within_its_range(fill, values, strategy, first_is_category):
    values[0] = np.nan_to_num(values[0])
    values[:, -1] = np.where(np.isnan(values[:, -1]), np.nan, np.nan_to_num(values[:, 0]))
    filled = fill(values, {0: 3 * first_is_category}, strategy=strategy).values
    assert np.all((filled >= np.nanmin(values, axis=0)) & (filled <= np.nanmax(values, axis=0)))


def test_a_new_hole_in_a_column_without_a_model_takes_the_gaussians_guess(fill, hide, curved):
    model = fill(hide(curved(600), columns=[3]), {4: 3}).model
    truth = curved(200, seed=5)
    for column, limit in ((1, 0.5), (4, 0.25)):
        new = truth.copy()
        new[:, column] = np.nan
        misses = (model.fill(CodedTable(new, (0, 0, 0, 0, 3))) - truth)[:, column]
        assert np.abs(misses).mean() < limit


@pytest.mark.parametrize("targets", [[0], []])
def test_a_column_that_is_not_an_input_cannot_sway_the_fills(fill, hide, curved, targets):
    result = fill(hide(curved(300)[:, :4]), targets=targets, inputs={0: (1, 2)})
    changed = result.table.values * [1, 1, 1, -1]
    refilled = result.model.fill(CodedTable(changed, result.table.n_levels))
    np.testing.assert_allclose(refilled[:, 0], result.values[:, 0], atol=1e-5)


def test_weights_decide_between_two_populations_whatever_their_scale(fill):
    rng = np.random.default_rng(0)
    x, is_first = rng.normal(size=400), np.arange(400) % 2 == 0
    values = np.column_stack([np.where(is_first, x, -x), x])
    values[:40, 0] = np.nan
    weights = np.where(is_first, 50, 1) * rng.uniform(0.5, 1, 400)
    weights[-20:] = 0
    filled = impute(values, weights=weights, inputs=[1])
    assert np.abs(filled[:40, 0] - x[:40]).mean() < 0.2
    np.testing.assert_array_equal(impute(values, weights=weights * 3456.7, inputs=[1]), filled)


def test_not_applicable_cells_stay_empty_and_inform_the_other_columns(fill, hide):
    rng = np.random.default_rng(0)
    jobless = rng.random(300) < 0.4
    truth = np.column_stack([np.where(jobless, 0.0, 5.0), np.zeros(300)]) + rng.normal(
        size=(300, 2)
    )
    values = hide(truth, columns=[0])
    values[jobless, 1] = np.nan
    result = fill(values, not_applicable=np.column_stack([np.zeros(300, bool), jobless]))
    np.testing.assert_array_equal(np.isnan(result.values[:, 1]), jobless)
    assert result.error(truth, 0) < 0.5


def test_a_model_holds_only_the_types_that_can_be_saved(fill, hide, curved):
    truth = curved(500)
    truth[:, 0] = np.unique(truth[:, 0].round(2), return_inverse=True)[1] // 3
    truth[:, 3] += np.random.default_rng(0).normal(0, 3, 200)[truth[:, 0].astype(int)]
    seen, pending = set(), [fill(hide(truth), {0: 200, 4: 3}).model]
    while pending:
        part = pending.pop()
        if dataclasses.is_dataclass(part):
            seen.add(type(part))
            pending += [getattr(part, field.name) for field in dataclasses.fields(part)]
        elif isinstance(part, tuple | dict):
            pending += [*part, *part.values()] if isinstance(part, dict) else part
        else:
            assert part is None or type(part) in (int, float, str, np.ndarray)
    holders = {name: record.holder for name, record in RECORDS.items()}
    assert {holders["svm"], holders["vote"], holders["lookup"]} <= seen <= set(holders.values())
