import csv
import gzip
import io
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import svmimpute


def test_holes_get_good_values_and_observed_cells_stay(command, save, people):
    save(people)
    outcome = command("fill in.csv")
    for before, after in zip(people, outcome.rows, strict=True):
        assert all(after[name] == cell for name, cell in before.items() if cell)
        assert float(after["pay"]) == pytest.approx(50 * int(after["age"]), abs=100)
        assert after["pay"][-3] == "."
        if abs(int(after["age"]) - 50) > 4:
            assert after["site"] == ("Köln" if int(after["age"]) < 50 else "Oslo")
    assert "Taken as holes: 12 empty" in outcome.err
    assert "Filled 12 holes" in outcome.err


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy": "mean_mode", "max_iter": 2, "effort": "fast", "random_state": 5},
        {"kernel": "rbf", "C": 3.0, "gamma": 0.5, "epsilon": 0.2},
    ],
)
def test_flags_do_what_the_keywords_of_their_names_do(command, save, people, settings):
    frame = pd.read_csv(save(people), parse_dates=["since"])
    expected = svmimpute.impute(frame, n_jobs=1, **settings)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    rows = command("fill in.csv", *flags).rows
    assert [float(row["pay"]) for row in rows] == pytest.approx(list(expected.pay), abs=0.0051)
    assert [row["site"] for row in rows] == list(expected.site)


def test_a_spreadsheet_export_gets_the_fills_of_the_clean_file(command, save, people):
    def exported(row):
        pay = row["pay"] and f"€ {float(row['pay']):,.2f}".translate(str.maketrans(",.", ".,"))
        since = date.fromisoformat(row["since"]).strftime("%d.%m.%Y")
        return {"Age": row["age"], "Pay": pay or "#N/A", "Site": row["site"].upper(), "On": since}

    save(people)
    save([*map(exported, people)], "export.csv", "cp1252", "Staff;;;\r\n;;;\r\n", delimiter=";")
    expected = save(
        [*map(exported, command("fill in.csv").rows)],
        "expected.csv",
        "cp1252",
        "Staff;;;\r\n;;;\r\n",
        delimiter=";",
    )
    assert command("fill export.csv").out == expected.read_bytes()


def test_gzip_and_the_standard_streams_give_the_same_table(command, save, people):
    packed = gzip.compress(save(people).read_bytes())
    piped = command("fill - --quiet", stdin=packed)
    assert piped.err == ""
    assert command("fill in.csv -o out.csv.gz").out == b""
    assert gzip.decompress(Path("out.csv.gz").read_bytes()) == piped.out


def test_a_file_without_holes_is_copied(command):
    assert command("fill -", stdin=b"a;b\r\n1;x\r\n2;y").out == b"a;b\r\n1;x\r\n2;y"


def test_a_line_that_is_left_out_is_a_warning(command):
    outcome = command("fill - --quiet", stdin=b"a,b\n1,2\n,\n1,\n")
    assert outcome.out == b"a,b\n1,2\n,\n1,2\n"
    assert "warning: Copied, but not used or filled: line 3" in outcome.err


def test_columns_that_cannot_be_filled_stay_and_are_named(command, save, people):
    rows = [row | {"id": f"P{i}" if i else "?", "none": "NA"} for i, row in enumerate(people)]
    save(rows)
    outcome = command("fill in.csv --quiet")
    assert (outcome.rows[0]["id"], outcome.rows[0]["none"]) == ("?", "NA")
    assert outcome.err.startswith("svmimpute: warning:")
    assert all(word in outcome.err for word in ("'id'", "'none'", "--categorical "))


def test_the_report_is_a_page_in_which_names_stay_text(command, save, people):
    save([{"<script>pay": row.pop("pay")} | row for row in people])
    assert command("fill in.csv -o out.csv --report page.html").code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;pay" in page
    assert "<script>pay" not in page


def test_parquet_keeps_its_types_and_index(command, save, people):
    frame = pd.read_csv(save(people), parse_dates=["since"])
    frame = frame.astype({"age": "int16", "pay": "float32", "site": "category"})
    frame.to_parquet("in.parquet")
    assert command("fill in.parquet -o out.parquet").code == 0
    filled = pd.read_parquet("out.parquet")
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.mask(frame.isna()), frame)
    assert pq.read_schema("out.parquet").equals(pq.read_schema("in.parquet"), check_metadata=True)


def test_text_and_parquet_turn_into_each_other(command, save, people):
    save(people)
    expected = command("fill in.csv").rows
    parquet = command("fill in.csv --format parquet").out
    table = pq.read_table(pa.BufferReader(parquet))
    assert table.schema.types == [pa.int64(), pa.float64(), pa.string(), pa.date32()]
    assert command("fill - -o out.tsv", stdin=parquet).code == 0
    text = io.StringIO(Path("out.tsv").read_text(encoding="utf-8"))
    for row, clean in zip(csv.DictReader(text, delimiter="\t"), expected, strict=True):
        assert row | {"pay": f"{float(row['pay']):.2f}"} == clean


@pytest.mark.parametrize(
    ("source", "own", "target", "separator"),
    [
        ("in.csv", ",", "out.tsv", "\t"),
        ("in.tsv", "\t", "out.csv", ","),
        ("in.txt", "|", "out.csv.gz", ","),
        ("in.txt", ";", "out.csv", ";"),
        ("in.csv", "\t", "out.csv", "\t"),
        ("in.tsv", "\t", "out.txt", "\t"),
    ],
)
def test_text_gets_the_separator_that_its_name_asks_for(
    command, save, people, source, own, target, separator
):
    expected = pd.read_csv(io.BytesIO(command(f"fill {save(people).name}").out))
    save(people, source, delimiter=own)
    assert command(f"fill {source} -qo {target}").err == ""
    pd.testing.assert_frame_equal(pd.read_csv(target, sep=separator), expected)


def test_a_name_that_looks_like_a_keyword_is_not_respelt_as_a_flag(command, save, people):
    name = "vitamin C= high"
    save([{name: row["pay"], "age": row["age"], "shift": i % 3} for i, row in enumerate(people)])
    outcome = command("fill in.csv --report page.html")
    for text in (outcome.err, Path("page.html").read_text("utf-8")):
        assert name in text and "vitamin --C" not in text and "use --categorical if" in text
