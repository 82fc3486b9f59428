"""Dask DataFrames, on Dask's local scheduler. A real cluster is in guess/test_dask.py."""

import numpy as np
import pandas as pd
import pytest

import svmimpute
from svmimpute import SVMImputer, impute
from svmimpute._table import sampling

dd = pytest.importorskip("dask.dataframe")

FAST = {"effort": "fast", "n_jobs": 1}


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_CELLS", 0)
    monkeypatch.setattr(sampling, "_FEWEST_ROWS", 200)


def shops(n_rows):
    """The whole table, and one with holes. The last 12 rows are the only ones of their town."""
    rng = np.random.default_rng(0)
    size, town = rng.uniform(0, 10, n_rows), rng.choice(["Bern", "Graz"], n_rows).astype(object)
    town[-12:] = "Vaduz"
    coin = pd.Series(town).map({"Bern": "franc", "Graz": "euro", "Vaduz": "taler"})
    whole = pd.DataFrame(
        {
            "size": size,
            "town": pd.array(town, "string[pyarrow]"),
            "coin": pd.Categorical(coin),
            "sales": pd.array(np.rint(30 * size + rng.normal(0, 3, n_rows)), "Int32"),
        }
    ).set_axis(3 * np.arange(n_rows))
    rows = np.arange(n_rows)
    return whole, whole.assign(
        coin=whole.coin.mask(rows % 6 == 0), sales=whole.sales.mask(rows % 5 == 1)
    )


def test_a_short_table_gets_the_fills_of_pandas():
    holed = shops(240)[1]
    filled = impute(dd.from_pandas(holed, 4), add_indicator=True, **FAST)
    assert isinstance(filled, dd.DataFrame) and filled.known_divisions
    expected = impute(holed, add_indicator=True, **FAST)
    pd.testing.assert_frame_equal(filled.compute(), expected)
    pd.testing.assert_series_equal(filled.dtypes, expected.dtypes)


def test_a_long_table_is_fitted_on_a_sample_that_has_its_rare_level(small_samples):
    whole, holed = shops(12_000)
    imputer = SVMImputer(columns=["coin", "sales"], **FAST)
    filled = imputer.fit_transform(dd.from_pandas(holed, 11)).compute()
    assert 200 <= imputer.report_._summary.n_rows < 300
    pd.testing.assert_frame_equal(filled.mask(holed.isna()), holed)
    pd.testing.assert_series_equal(filled.coin, whole.coin)
    assert (filled.sales - whole.sales)[holed.sales.isna()].abs().mean() < 4


def test_the_fills_do_not_depend_on_the_partitions(small_samples):
    holed = shops(3000)[1]
    one, many = (impute(dd.from_pandas(holed, n), **FAST).compute() for n in (1, 19))
    pd.testing.assert_frame_equal(one, many)


def test_nothing_is_filled_until_it_is_asked_for_and_a_later_fit_changes_nothing():
    holed, asked = shops(120)[1], []

    def part(k):
        asked.append(k)
        return holed.iloc[40 * k : 40 * k + 40]

    imputer = SVMImputer(**FAST).fit(holed)
    expected = imputer.transform(holed.iloc[40:80])
    filled = imputer.transform(dd.from_map(part, range(3), meta=holed.iloc[:0]))
    imputer.fit(holed[["size", "sales"]])
    assert not asked
    pd.testing.assert_frame_equal(filled.partitions[1].compute(), expected)
    assert asked == [1]


def test_partitions_may_be_empty_or_lack_a_level_or_a_whole_column(tmp_path, small_samples):
    whole, holed = shops(900)
    holed.loc[: 3 * 99, "coin"] = None
    holed.to_csv(tmp_path / "shops.csv", index=False)
    table = dd.read_csv(tmp_path / "shops.csv", blocksize=2000, dtype={"coin": "category"})
    filled = impute(table[(table["size"] > 0) & (table.town != "Vaduz")], **FAST)
    filled.to_parquet(tmp_path / "filled")
    assert pd.read_parquet(tmp_path / "filled").coin.astype(str).value_counts().to_dict() == (
        whole.coin[:-12].astype(str).value_counts().to_dict()
    )


def test_an_error_names_its_row_in_the_whole_table_or_in_its_partition(small_samples):
    holed = shops(1000)[1].assign(size=lambda t: t["size"].mask(t.town == "Vaduz", np.inf))
    table = dd.from_pandas(holed, 2)
    with pytest.raises(ValueError, match=r"'size' holds inf in row 988 \(counting"):
        impute(table, **FAST)
    with pytest.raises(ValueError, match=r"'size' holds inf in row 488 of partition 1 "):
        SVMImputer(**FAST).fit(holed[:100]).transform(table).compute()


def test_what_needs_the_whole_table_is_refused_with_the_way_out():
    table = dd.from_pandas(holed := shops(60)[1], 2)
    with pytest.raises(ValueError, match=r"weights= takes no array of rows. Put it in a column"):
        SVMImputer().fit(table, sample_weight=np.ones(60))
    with pytest.raises(ValueError, match="not_applicable= takes no array"):
        impute(table, not_applicable={"sales": holed.sales.isna()})
    with pytest.raises(ValueError, match=r"one series.*compute\(\)"):
        impute(table, time="size")
    with pytest.raises(TypeError, match="collect a lazy frame"):
        svmimpute.draw(table)


def test_a_unit_is_sampled_and_filled_whole_or_the_call_is_refused(small_samples):
    rng = np.random.default_rng(0)
    person, wave = np.divmod(np.arange(3000), 6)
    score = rng.normal(0, 10, 500)[person] + rng.normal(0, 1, 3000)
    is_hole = rng.random(3000) < 0.15
    holed = pd.DataFrame(
        {"person": person, "wave": wave, "score": np.where(is_hole, np.nan, score)}
    )
    table = dd.from_pandas(holed.sample(frac=1, random_state=0), 5, sort=False)
    imputer = SVMImputer(columns=["score"], groups="person", time="wave", **FAST)
    with pytest.raises(ValueError, match=r"several partitions.*shuffle\(on="):
        imputer.fit(table)
    filled = imputer.fit_transform(table.shuffle(on="person")).compute().sort_index()
    assert imputer.report_._summary.n_rows < 300
    assert np.sqrt(np.mean((filled.score - score)[is_hole] ** 2)) < 1.5
    with pytest.raises(ValueError, match="several partitions"):
        imputer.transform(table)
