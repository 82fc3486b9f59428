"""Tables that are fitted on a sample and filled in batches. Here the batches are made tiny."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from svmimpute._files import arrow_files, limits
from svmimpute._files.text import delimited

N = 3000
FILL = "fill --effort fast --sample-rows 150"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 16_000)
    monkeypatch.setattr(arrow_files, "BATCH_BYTES", 20_000)


@pytest.fixture
def whole():
    """The last 12 rows are the only ones of their town."""
    rng = np.random.default_rng(0)
    size, town = rng.uniform(0, 10, N).round(2), [*rng.choice(["Bern", "Graz"], N - 12)]
    frame = pd.DataFrame({"size": size, "town": town + ["Vaduz"] * 12})
    coin = frame.town.map({"Bern": "franc", "Graz": "euro", "Vaduz": "taler"})
    return frame.assign(coin=coin, sales=(30 * size + rng.normal(0, 3, N)).round(1))


@pytest.fixture
def holed(whole):
    rows = np.arange(N)
    return whole.assign(coin=whole.coin.mask(rows % 6 == 0), sales=whole.sales.mask(rows % 5 == 1))


def check(filled, whole, holed):
    pd.testing.assert_frame_equal(filled.mask(holed.isna()), holed)
    assert filled.coin.tolist() == whole.coin.tolist()
    assert (filled.sales - whole.sales)[holed.sales.isna()].abs().mean() < 4


def test_text_is_copied_byte_for_byte_round_fills_that_know_the_rare_level(command, whole, holed):
    text = "Shops\r\n\r\n" + holed.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    Path("in.csv").write_bytes(before := f"{text}Total;;;9\r\n".encode("utf-16"))
    outcome = command(f"{FILL} in.csv -o out.csv --report page.html")
    assert "Filled 1,100 holes" in outcome.err and "3,000 rows" in Path("page.html").read_text(
        "utf-8"
    )
    how = {"sep": ";", "decimal": ",", "skiprows": 2, "nrows": N, "encoding": "utf-16"}
    check(pd.read_csv("out.csv", **how), whole, holed)
    old, new = (
        re.split("([;\r\n])", b.decode("utf-16")) for b in (before, Path("out.csv").read_bytes())
    )
    assert sum(a != b for a, b in zip(old, new, strict=True)) == 1100


def test_a_folder_comes_back_as_the_same_parts_with_the_fills_of_one_file(command, whole, holed):
    holed = holed.assign(year=np.repeat([2023, 2024], N // 2))
    how = {"max_rows_per_file": 125, "row_group_size": 125, "basename_template": "p{i}.parquet"}
    pq.write_to_dataset(pa.table(holed), "in", ["year"], use_threads=False, **how)
    Path("in/_SUCCESS").touch()
    holed.to_parquet("in.parquet", row_group_size=700)
    for names in ("in -o out", "in.parquet -o out.parquet", "in -o out.feather"):
        assert command(f"{FILL} {names}").code == 0
    one = pd.read_parquet("out.parquet")
    check(one, whole, holed)
    assert pq.read_metadata("out.parquet").num_row_groups == 5
    pd.testing.assert_frame_equal(pd.read_feather("out.feather"), one)
    for year, k in np.ndindex(2, 12):
        part = pd.read_parquet(f"out/year={2023 + year}/p{k}.parquet")
        rows = one[1500 * year + 125 * k :][:125].drop(columns="year")
        pd.testing.assert_frame_equal(part, rows.reset_index(drop=True))


def test_a_model_is_fitted_on_a_sample_and_fills_in_batches(command, whole, holed):
    holed.to_csv("in.csv", index=False)
    assert command("fit in.csv --effort fast --sample-rows 150 -o model").code == 0
    assert command("fill in.csv --model model --sample-rows 150 -o out.parquet").code == 0
    check(pd.read_parquet("out.parquet"), whole, holed)


@pytest.mark.parametrize("target", ["out.csv", "out.parquet"])
def test_what_one_late_row_shows_holds_for_the_whole_table(command, target):
    """A decimal among whole numbers, a date with a time, and a column's only hole."""
    rows = [f"{i % 50},{i % 28 + 1:02}/03/2024,{2 * (i % 50)}\n" for i in range(N)]
    rows[-9:-6] = "1.5,01/03/2024,3\n", "1,13/03/2024 09:30,2\n", "20,01/03/2024,\n"
    Path("in.csv").write_text("".join(["a,day,b\n", *rows]))
    assert command(f"{FILL} in.csv -o {target}").code == 0
    out = pd.read_csv(target) if target == "out.csv" else pd.read_parquet(target)
    assert out.a[N - 9] == 1.5 and out.b[N - 7] == pytest.approx(40, abs=2)
    assert str(out.day[N - 8]) in ("13/03/2024 09:30", "2024-03-13 09:30:00")


def test_a_late_fault_names_its_line_and_leaves_no_output(command, holed):
    holed.astype(object).mask(holed.isna() & (holed.index == 2901)[:, None], "lost").to_csv(
        "in.csv", index=False
    )
    assert "Line 2903: column 'sales' has 'lost'" in command(f"{FILL} in.csv -o out.csv").err
    os.mkdir("in")
    holed[:2000].to_parquet("in/0.parquet")
    holed[2000:].assign(size=lambda t: t["size"].mask(t.index == 2950, np.inf)).to_parquet(
        "in/1.parquet"
    )
    assert "inf in row 2951" in command(f"{FILL} in -o out").err
    Path("in/1.parquet").write_bytes(Path("in/1.parquet").read_bytes()[:-9])
    assert re.search(r"cut short.*1\.parquet", command(f"{FILL} in -o out").err)
    assert sorted(os.listdir()) == ["in", "in.csv"]


def test_a_warning_from_one_batch_names_its_line_and_says_what_it_counts(command, holed):
    holed.loc[[1001, 2901], "size"] = 12
    holed.to_csv("in.csv", index=False)
    told = command(f"{FILL} in.csv -o out.csv --rule", "size < 11").err
    assert "in 1 row, first in line 1003" in told and "Counted in a part of the table" in told
    assert told.count("warning") == 1 and "2903" in told


def test_units_are_never_cut_into_batches(command, holed, monkeypatch):
    holed.to_csv("in.csv", index=False)
    monkeypatch.setattr(limits, "WHOLE_BYTES", 20_000)
    outcome = command(f"{FILL} in.csv --groups town -o out.csv")
    assert (outcome.code, "split the file between groups" in outcome.err) == (2, True)
    assert "split the file between groups" in command("fill in.csv --groups town -o out.csv").err
