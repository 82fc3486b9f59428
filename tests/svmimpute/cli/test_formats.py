"""One table in every format, and the ways in which Parquet is written."""

import datetime as dt
import io
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from svmimpute import impute

pyreadstat = pytest.importorskip("pyreadstat")
pytest.importorskip("openpyxl")

WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "sav": pyreadstat.write_sav,
    "dta": lambda frame, path: frame.fillna({"site": ""}).to_stata(
        path, write_index=False, version=118
    ),
}
READERS = {
    "csv": lambda path: pd.read_csv(path, parse_dates=["since"]),
    "parquet": pd.read_parquet,
    "feather": pd.read_feather,
    "xlsx": pd.read_excel,
    "sav": pd.read_spss,
    "dta": pd.read_stata,
}
X = np.arange(30.0)
Y = pa.array(2 * X, mask=X % 7 == 3)


@pytest.fixture
def frame(save, people):
    return pd.read_csv(save(people), parse_dates=["since"])


def plain(frame):
    kinds = {"age": float, "site": object, "since": "M8[s]"}
    return frame.astype(kinds).round({"pay": 2}).to_dict("list")


@pytest.mark.parametrize("source", WRITERS)
def test_every_format_gives_the_same_fills_in_every_other(command, frame, source):
    expected = plain(READERS["csv"](io.BytesIO(command("fill in.csv --effort fast").out)))
    WRITERS[source](frame, f"in.{source}")
    for target, read in READERS.items():
        outcome = command(f"fill in.{source} --effort fast -qo out.{target}")
        assert (outcome.code, outcome.err) == (0, "")
        assert plain(read(f"out.{target}")) == expected, target


@pytest.mark.parametrize("format", [*WRITERS][1:])
def test_a_file_that_is_cut_anywhere_is_refused(command, frame, format):
    WRITERS[format](frame, f"in.{format}")
    whole = Path(f"in.{format}").read_bytes()
    for length in np.linspace(20, len(whole) - 30, 12).astype(int):
        outcome = command("fill - -o out.csv", stdin=whole[:length])
        assert (outcome.code, "cut short" in outcome.err) == (1, True), (length, outcome.err)
    assert not Path("out.csv").exists()


def filled(command, table, line="fill", **options):
    pq.write_table(table, "in.parquet", **options)
    outcome = command(f"{line} in.parquet -o out.parquet")
    assert outcome.code == 0, outcome.err
    return pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")


def test_sparks_far_dates_stay(command):
    ends = pa.array([dt.datetime(9999, 12, 31), dt.datetime(2020, 1, 1, 0, 0, 0, 7)] * 15)
    out = filled(command, pa.table({"x": X, "y": Y, "end": ends}), flavor="spark")
    assert out.read()["end"].to_pylist() == ends.to_pylist()
    assert out.schema.column(2).physical_type == "INT96"


def test_delta_text_and_a_dotted_name_beside_a_record_are_read(command):
    table = pa.table({"a": [{"b": 1}] * 30, "a.b": X, "y": Y, "word": ["on", "off"] * 15})
    how = {"use_dictionary": False, "column_encoding": {"word": "DELTA_BYTE_ARRAY"}}
    out = filled(command, table, **how).read()
    assert out.drop_columns("y") == table.drop_columns("y")
    assert out["y"].to_pylist() == pytest.approx(2 * X, abs=2)


def test_compression_and_row_groups_stay(command):
    out = filled(command, pa.table({"x": X, "y": Y}), compression="zstd", row_group_size=5)
    groups = [out.metadata.row_group(i) for i in range(out.num_row_groups)]
    assert [(g.num_rows, g.column(1).compression) for g in groups] == [(5, "ZSTD")] * 6


def test_a_stored_index_is_carried_and_not_used(command):
    frame = pd.DataFrame({"y": Y.to_numpy(False), "one": 1}, pd.Index(X, name="row"))
    filled(command, pa.Table.from_pandas(frame))
    out = pd.read_parquet("out.parquet")
    assert out.index.equals(frame.index) and out.y[frame.y.isna()].nunique() == 1
    assert command("fit in.parquet -o model").code == 0
    assert command("fill - --model model", stdin=b"y,one\n,1\n").rows[0]["y"]


@pytest.mark.parametrize("labels", [[0, 1], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])])
def test_pandas_opens_indicators_beside_labels_that_are_not_text(command, labels):
    frame = pd.DataFrame(np.column_stack([X, Y.to_numpy(False)]), columns=labels)
    filled(command, pa.Table.from_pandas(frame), "fill --add-indicator")
    assert pd.read_parquet("out.parquet").iloc[:, 2].tolist() == (X % 7 == 3).tolist()


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="PyArrow has the JSON type from 19")
def test_draws_fill_or_pass_on_the_newer_types(command):
    months = pd.DataFrame({"month": pd.period_range("2020", periods=30, freq="M")})
    others = {
        "month": pa.Table.from_pandas(months)["month"],
        "key": pa.array([uuid.UUID(int=i).bytes for i in range(30)], pa.uuid()),
        "json": pa.array(["{}"] * 30, pa.json_()),
        "bytes": pa.array([b"a", b"b"] * 15, pa.binary_view()),
        "record": pa.array([{"a": "b"}] * 30, pa.struct({"a": pa.string_view()})),
    }
    view = pa.array([None, *["low"] * 14, *["high"] * 15], pa.string_view())
    table = pa.table({"x": X, "half": Y.cast(pa.float16()), "view": view, **others})
    drawn = filled(command, table, "draw -m 1 --max-iter 1").read()[30:]
    assert drawn.schema.types[2:] == table.schema.types
    assert drawn["half"].null_count == drawn["view"].null_count == 0
    assert drawn.select([*others]).to_pylist() == table.select([*others]).to_pylist()


def test_dates_without_signs_get_real_dates(command):
    days = pd.date_range("2022-11-01", periods=90).strftime("%Y%m%d").tolist()
    text = "".join(f"{i},{day * (i not in (29, 60, 61))}\n" for i, day in enumerate(days))
    rows = command("fill -", stdin=f"n,day\n{text}".encode()).rows
    assert [row["day"] for row in rows] == days


def test_frames_with_statas_missing_values_or_with_views_are_filled(tmp_path):
    pd.DataFrame({"x": X, "y": Y.to_numpy(False)}).to_stata(tmp_path / "in.dta", write_index=False)
    frame = impute(pd.read_stata(tmp_path / "in.dta", convert_missing=True))
    assert frame.y.tolist() == pytest.approx(2 * X, abs=2)
    views = {
        "bytes": pa.array([b"a", b"b"] * 14 + [None, b"b"], pa.binary_view()),
        "record": pa.array([{"a": "b"}] * 30, pa.struct({"a": pa.string_view()})),
    }
    table = impute(pa.table({"x": X, "y": Y, **views}))
    assert table["y"].null_count == 0 and table["record"].to_pylist() == views["record"].to_pylist()
