"""What `draw` returns, under the survey controls and on awkward tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from svmimpute import draw


def with_holes(table, share=0.2, seed=1):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 150)
    band = pd.cut(age, [0, 35, 60, 99], labels=["young", "middle", "old"])
    table = pd.DataFrame(
        {
            "age": pd.array(age, "Int16"),
            "band": band.add_categories("unused"),
            "income": np.exp(age / 40 + rng.normal(size=150)).astype(np.float32),
            "owner": pd.array(rng.random(150) < age / 100, "boolean"),
            "town": pd.array(rng.choice(["a", "b", "c"], 150), "string"),
            "born": pd.Timestamp("2020-03-01", tz="Europe/Oslo") - pd.to_timedelta(age * 365, "D"),
            "wait": pd.to_timedelta(rng.integers(0, 500, 150), "s"),
        }
    )
    return with_holes(table).set_axis(rng.integers(0, 50, 150))


@pytest.fixture
def line():
    """y is 3x and a little noise, and lacks its first 60 values."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=240)
    table = pd.DataFrame({"x": x, "y": 3 * x + 0.3 * rng.normal(size=240), "z": rng.random(240)})
    table.loc[:59, "y"] = np.nan
    return table


def follows_x(table):
    return np.corrcoef(table.x[:60], table.y[:60])[0, 1]


def test_tables_keep_types_index_and_cells_and_take_only_observed_values(survey):
    before = survey.copy()
    for table in draw(survey, m=2):
        pd.testing.assert_frame_equal(table.mask(survey.isna().to_numpy()), before)
        for name in survey:
            assert table[name].isin(survey[name].dropna()).all(), name
    pd.testing.assert_frame_equal(survey, before)


def test_each_kind_of_table_comes_back_as_itself_with_the_same_draws(line):
    expected = draw(line, m=1)[0].to_numpy()
    kinds = (line.to_numpy(), np.ma.masked_invalid(line.to_numpy()), pl.from_pandas(line))
    for table in (*kinds, pa.Table.from_pandas(line)):
        (completed,) = draw(table, m=1)
        assert type(completed) is type(table)
        assert_array_equal(np.asarray(completed), expected)


def test_draws_are_a_sequence_of_different_tables(line):
    draws = draw(line.to_numpy(), m=3)
    tables = list(draws)
    assert len(draws) == len({table.tobytes() for table in tables}) == 3
    assert_array_equal(draws[-1], tables[2])
    assert_array_equal(draws[1:], tables[1:])
    assert_array_equal(list(pickle.loads(pickle.dumps(draws))), tables)
    assert "m=3" in repr(draws)
    with pytest.raises(IndexError, match="0 to 2"):
        draws[3]
    with pytest.raises(TypeError, match="Take a table first"):
        draws["y"]


def test_later_changes_to_the_callers_table_or_a_drawn_one_reach_no_other(line):
    table = line.to_numpy(copy=True)
    draws = draw(table, m=2)
    expected = list(draws.copies())
    table[:] = draws[0][:] = 0
    assert_array_equal(draws[1], expected[1])
    assert_array_equal(list(draws.copies()), expected)


def test_changes_made_in_a_loop_are_kept(line):
    draws = draw(line, m=3)
    for table in draws:
        table.loc[:59, "y"] += 50
    assert [table.y[:60].mean() > 40 for table in (*draws, draws[-1], *draws[:1])] == [True] * 5


def test_only_the_seed_decides_the_draws(survey):
    first = draw(survey, m=2, max_iter=2, n_jobs=1)
    for ours, theirs in zip(first, draw(survey, m=3, max_iter=2, n_jobs=3), strict=False):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    for seed in (1, None):
        assert not draw(survey, m=1, max_iter=2, random_state=seed)[0].equals(first[0])


def test_traces_end_at_the_values_drawn(line):
    draws = draw(line, m=4, max_iter=8)
    (name, trace), *others = draws.traces.items()
    assert (name, others, trace.mean.shape, trace.spread.shape) == ("y", [], (4, 8), (4, 8))
    drawn = np.array([table.y[:60] for table in draws])
    assert_allclose(trace.mean[:, -1], drawn.mean(axis=1))
    assert_allclose(trace.spread[:, -1], drawn.std(axis=1))
    assert 0.9 < trace.r_hat < 1.3
    assert "4 draws for each of 60 holes" in str(draws.report)


def test_the_convergence_figure_has_a_line_for_each_chain(line):
    draws = draw(line, m=3)
    plotted = [curve.get_ydata() for curve in draws.report.plot_traces().axes[0].lines]
    assert_allclose(plotted, draws.traces["y"].mean)


def test_inputs_decide_what_a_column_follows(line):
    assert follows_x(draw(line, m=1)[0]) > 0.95
    for inputs in (["z"], {"y": ["z"]}, {"y": []}):
        (table,) = draw(line, m=1, inputs=inputs)
        assert abs(follows_x(table)) < 0.4
        assert draw(line.assign(x=line.x[::-1].to_numpy()), m=1, inputs=inputs)[0].y.equals(table.y)


def test_an_input_with_holes_is_used_and_keeps_them(line):
    line.loc[200:, "x"] = np.nan
    draws = draw(line, m=1, columns=["y"])
    assert draws[0].x.equals(line.x)
    assert follows_x(draws[0]) > 0.95
    assert list(draws.traces) == ["y"]


def test_codes_bounds_and_flags(line):
    line["code"] = np.where(line.x > 0, 10, 30)
    line.loc[100:129, "code"] = -99
    controls = {"missing_values": {"code": -99}, "categorical": ["code"], "add_indicator": True}
    low, high = line.y.min(), line.y.max()
    line.loc[:4, "x"] = [-4, -3, 3, 4, 5]
    (table,) = draw(line, m=1, bounds={"y": (low, high)}, **controls)
    assert table.y.between(low, high).all()
    assert (table.code == np.where(line.x > 0, 10, 30))[100:130].mean() > 0.85
    assert table.missingindicator_y.equals(line.y.isna())
    assert table.missingindicator_code.equals(line.code == -99)


def test_cells_that_do_not_apply_stay_empty_and_tell_about_the_others():
    rng = np.random.default_rng(0)
    retired = np.arange(200) % 2 == 0
    table = pd.DataFrame({"wage": rng.normal(size=200), "age": 40 + 30 * retired + rng.random(200)})
    table.loc[retired, "wage"] = table.loc[:19, "wage"] = table.loc[150:, "age"] = np.nan
    (completed,) = draw(table, m=1, not_applicable={"wage": retired})
    assert_array_equal(completed.wage.isna(), retired)
    assert_array_equal(completed.age > 55, retired)


def test_donors_count_by_their_weights_whatever_the_scale():
    answer = np.r_[np.tile([0.0, 1.0, 2.0], 100), np.full(300, np.nan)]
    table = np.column_stack([answer, np.random.default_rng(0).normal(size=600)])
    weights = np.r_[np.tile([1.0, 4.0, 0.0], 100), np.ones(300)]
    drawn = np.array(list(draw(table, m=8, max_iter=1, weights=weights, inputs=[1])))[:, 300:, 0]
    assert set(drawn.ravel()) == {0, 1}
    assert drawn.mean() == pytest.approx(0.8, abs=0.04)
    rescaled = draw(table, m=1, max_iter=1, weights=2500 * weights, inputs=[1])
    assert_array_equal(rescaled[0][300:, 0], drawn[0])


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_the_seed_can_come_from_a_generator(line, generator):
    first, again, other = (draw(line, 1, random_state=generator(seed))[0] for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 0}, "m must be"),
        ({"m": 2.5}, "m must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"columns": ["q"]}, "columns= names 'q'"),
        ({"bounds": {"y": (0, 1)}}, "beyond"),
    ],
)
def test_bad_arguments_are_named(line, options, message):
    with pytest.raises(ValueError, match=message):
        draw(line, **options)


def test_a_table_without_holes_gives_equal_copies(line):
    draws = draw(line.dropna(), m=2)
    assert [table.equals(line.dropna()) for table in draws] == [True, True]
    assert draws.traces == {}


def test_empty_and_identifier_columns_are_passed_through_with_a_warning(line):
    line = line.assign(nothing=np.nan, key=[None, *(f"id{i}" for i in range(239))])
    with pytest.warns(UserWarning, match="'nothing'.*'key'"):
        (table,) = draw(line, m=1)
    assert table[["nothing", "key"]].equals(line[["nothing", "key"]])
    assert follows_x(table) > 0.95


def test_constant_and_duplicated_columns_and_an_empty_row(line):
    line = line.assign(again=line.x, same=7.5, word="w")
    line.loc[100] = None
    (table,) = draw(line, m=1)
    assert set(table.same) == {7.5}
    assert set(table.word) == {"w"}
    assert table.notna().all(axis=None)
    assert follows_x(table) > 0.95


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_the_unit_does_not_matter(line, unit):
    draws = draw(line * unit, m=2)
    assert follows_x(draws[0] / unit) > 0.95
    assert_allclose(draws.traces["y"].spread / unit, 3, rtol=0.3)


@pytest.mark.parametrize("column", ["x", "y"])
def test_a_wild_outlier_is_not_handed_on_and_hides_no_relation(line, column):
    line.loc[100, column] = 1e12
    for table in draw(line, m=2):
        assert (table.y - 3 * table.x)[:60].std() < 0.6


def test_more_columns_than_rows():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(60, 100))
    truth = table[:, 0] = table[:, 50] + 0.1 * rng.normal(size=60)
    table[:15, 0] = table[20:25, 1] = np.nan
    assert np.corrcoef(draw(table, m=1)[0][:15, 0], truth[:15])[0, 1] > 0.8


def test_a_category_with_a_thousand_levels():
    rng = np.random.default_rng(0)
    level = rng.integers(0, 1000, 2500)
    table = np.column_stack([level, level + rng.normal(size=2500)])
    table[:200, 0] = np.nan
    drawn = draw(table, m=1, max_iter=1, categorical=[0])[0][:200, 0]
    assert np.isin(drawn, level[200:]).all()
    assert np.median(np.abs(drawn - level[:200])) < 30


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(2, 70), st.integers(1, 4)),
        elements=st.sampled_from([np.nan, 0.0, 1.0, 2.0, -3.5, 1e9]),
    ),
    st.booleans(),
)
def test_any_small_table_is_completed_from_its_own_values(table, as_category):
    table[0] = np.nan_to_num(table[0])
    (completed,) = draw(table, m=1, max_iter=2, categorical=[0] if as_category else None)
    assert_array_equal(completed[~np.isnan(table)], table[~np.isnan(table)])
    assert all(np.isin(new, old).all() for new, old in zip(completed.T, table.T, strict=True))
