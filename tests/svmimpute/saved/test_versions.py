"""Models that each version of the format wrote still open, whole."""

import dataclasses
import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import svmimpute
from svmimpute._cli import main
from svmimpute._saved.records import RECORDS, VERSION

HERE = Path(__file__).parent
FOLDERS = [HERE / f"version_{version}" for version in range(1, VERSION + 1)]
MODELS = [path for folder in FOLDERS for path in sorted(folder.glob("*.report.csv"))]
every_version = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
every_model = pytest.mark.parametrize(
    ("folder", "name"),
    [(path.parent, path.name.removesuffix(".report.csv")) for path in MODELS],
    ids=lambda part: getattr(part, "name", part),
)


def read(path):
    table = pd.read_csv(path, dtype={"count": "Int64"})
    if "closing" in table:
        table["closing"] = pd.to_datetime(table["closing"], format="%H:%M:%S").dt.time
    return table.assign(day=pd.to_datetime(table["day"])) if "day" in table else table


def records_in(folder):
    found = []
    for path in folder.glob("*.svmimpute"):
        with zipfile.ZipFile(path) as archive:
            json.loads(archive.read("model.json"), object_hook=lambda o: found.append(o) or o)
    return [(node["type"], node["fields"]) for node in found if "type" in node]


@every_model
@pytest.mark.filterwarnings("ignore:The holes in .* get only a linear guess")
def test_a_model_gives_the_fills_that_it_gave(folder, name):
    rows, filled = (read(folder / f"{name}.{part}.csv") for part in ("rows", "filled"))
    assert rows.isna().any(axis=None)
    loaded = svmimpute.load(folder / f"{name}.svmimpute")
    assert_frame_equal(loaded.transform(rows), filled, atol=1e-3)


@every_model
def test_a_model_has_the_report_that_it_had(folder, name):
    expected = pd.read_csv(folder / f"{name}.report.csv", index_col=0)
    expected = expected.fillna({"kind": "", "strategy": ""})
    report = svmimpute.load(folder / f"{name}.svmimpute").report_
    found = [[getattr(column, figure) for figure in expected] for column in report.values()]
    assert_frame_equal(pd.DataFrame(found, list(report), expected.columns), expected)
    was_filled = (expected["strategy"] != "") & (expected["holes"] > 0)
    assert report.to_html().count('aria-label="Observed beside') == was_filled.sum()


@every_version
def test_a_model_of_the_command_reads_new_rows_as_it_did(folder, tmp_path):
    rows, model, out = folder / "command.rows.csv", folder / "command.svmimpute", tmp_path / "out"
    assert main(["fill", str(rows), "--model", str(model), "-q", "-o", str(out)]) == 0
    assert out.read_text() == (folder / "command.filled.csv").read_text() != rows.read_text()


def test_the_newest_models_use_every_record_and_every_optional_part():
    records = records_in(FOLDERS[-1])
    assert {(kind, *fields) for kind, fields in records} == {
        (name, *record.attributes) for name, record in RECORDS.items()
    }

    def values(record, field):
        return [fields[field] for kind, fields in records if kind == record]

    assert any(values("background", "mixture")) and any(values("column", "flagged"))
    assert any(part["dict"] for part in values("column_model", "specialists"))
    assert any(part["dict"] for part in values("imputer", "habits"))
    assert any(part["tuple"] for part in values("rule", "conditions"))
    assert any(part["tuple"] for part in values("machines", "cuts"))
    assert any(len(part["tuple"]) > 1 for part in values("table_model", "sweeps"))


def test_no_record_leaves_out_what_its_class_needs_to_fill():
    """What is left out belongs to draws, or to the rows of one table."""
    left_out = {
        (name, field.name)
        for name, record in RECORDS.items()
        for field in dataclasses.fields(record.holder)
        if field.name not in record.attributes.values()
    }
    assert left_out == {
        ("rule", "rows"),
        ("summary", "m"),
        ("rule_report", "_row_word"),
        ("column_report", "_trace"),
        ("column_report", "_row_word"),
    }


def test_the_manual_lists_each_record_with_its_fields():
    page = (HERE.parents[2] / "docs" / "saved-format.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (`[^|]*`) \|", page.partition("## Records")[2], re.MULTILINE)
    listed = {record: re.findall(r"\w+", fields) for record, fields in rows}
    assert listed == {name: list(record.attributes) for name, record in RECORDS.items()}
