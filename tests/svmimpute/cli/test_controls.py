import pandas as pd
import pytest

from svmimpute._cli.arguments import parse
from svmimpute._cli.flags import ColumnFlags


def test_only_the_named_columns_are_filled_and_flagged(command, save, people):
    save([{"pay, net": row.pop("pay")} | row for row in people])
    rows = command("fill in.csv --add-indicator --columns", "PAY, net").rows
    assert all(row["pay, net"] for row in rows)
    assert [row["site"] for row in rows] == [row["site"] for row in people]
    flags = [row["missingindicator_pay, net"] for row in rows]
    assert flags == ["1" if i % 10 == 3 else "0" for i in range(60)]


@pytest.mark.parametrize("inputs", ["site", "pay=site"])
def test_a_fill_depends_on_its_inputs_alone(command, save, people, inputs):
    save(people)
    rows = command(f"fill in.csv --columns pay --inputs {inputs}").rows
    assert len({row["pay"] for row in rows[3::10]}) == 2


def test_category_codes_are_filled_with_codes(command, save, people):
    save([row | {"site": {"Köln": "01", "Oslo": "90", "": ""}[row["site"]]} for row in people])
    assert {row["site"] for row in command("fill in.csv --categorical site").rows} == {"01", "90"}


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("-99", ["--missing", "-99"]),
        ("-99", ["--missing", "-98,-99"]),
        ("-99.00", ["--missing-values", "pay=-98,-99"]),
        ("--", ["--missing-values", "--"]),
        ("Refused", ["--missing-values", "refused"]),
        ("no, thanks", ["--missing-values", "pay=no, thanks"]),
    ],
)
def test_a_missing_value_code_is_filled_as_an_empty_cell_is(command, save, people, code, flags):
    save(people)
    save([row | {"pay": row["pay"] or code} for row in people], "coded.csv")
    assert command("fill coded.csv", *flags).rows == command("fill in.csv").rows


def test_na_can_be_namibia(command, save, people):
    save([row | {"site": row["site"].replace("Oslo", "NA")} for row in people])
    assert {row["site"] for row in command("fill in.csv --missing", "").rows} == {"Köln", "NA"}


@pytest.mark.parametrize(
    ("typed", "bounds"),
    [
        ("a=-5:1e3", {"a": ("-5", "1e3")}),
        ("a=b=:7", {"a=b": (None, "7")}),
        ("T: START=09:00..17:30", {"t: start": ("09:00", "17:30")}),
    ],
)
def test_a_flag_is_cut_where_a_name_ends(typed, bounds):
    names = ["t: start", "a=b"] + ["a"] * ("a" in bounds)
    assert ColumnFlags(parse(["fill", "-", "--bounds", typed]), names).bounds == bounds


def test_bounds_that_hold_the_observed_values_are_accepted(command, save, people):
    save(people)
    rows = command("fill in.csv --bounds pay=900:4000 --bounds since=2024-01-21..").rows
    assert all(900 <= float(row["pay"]) <= 4000 for row in rows)
    assert command("fill in.csv --bounds since=2024-01-22..").code == 1


def test_rows_without_weight_teach_nothing(command, save, people):
    wrong = [row | {"pay": "9000.00", "w": "0"} for row in people]
    save([row | {"w": "1500"} for row in people] + wrong)
    for row in command("fill in.csv --weights w").rows[3:60:10]:
        assert float(row["pay"]) == pytest.approx(50 * int(row["age"]), abs=150)


@pytest.mark.parametrize(
    ("name", "code"), [("pay", "-1"), ("pay", "n/a"), ("since", "never"), ("site", "N/A")]
)
def test_cells_that_are_not_applicable_stay(command, save, people, name, code):
    save([row | ({name: code} if i % 10 == 0 else {}) for i, row in enumerate(people)])
    flags = f"--not-applicable {name}={code.upper()}"
    rows = command(f"fill in.csv {flags}").rows
    assert [i for i, row in enumerate(rows) if row[name] == code] == [*range(0, 60, 10)]
    for row in rows[3::10]:
        assert float(row["pay"]) == pytest.approx(50 * int(row["age"]), abs=150)
    assert command(f"fill in.csv {flags} -o out.parquet").code == 0
    assert pd.read_parquet("out.parquet")[name].isna().sum() == (0 if name == "site" else 6)


def test_a_condition_keeps_cells_empty(command, save, people):
    save([row | {"works": "No" if i in (3, 13) else "Yes"} for i, row in enumerate(people)])
    rows = command("fill in.csv --not-applicable-when pay:works=no").rows
    assert [i for i, row in enumerate(rows) if not row["pay"]] == [3, 13]


def test_controls_apply_to_parquet(command, save, people):
    pd.read_csv(save(people)).fillna({"pay": -99}).to_parquet("in.parquet")
    rows = command("fill in.parquet --format csv --missing -99 --columns pay").rows
    assert min(float(row["pay"]) for row in rows) > 900
    assert sum(not row["site"] for row in rows) == 6
