import datetime as dt
import io
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from svmimpute._files import limits

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def book(people):
    """The people on a second sheet, below a title, with a blank row, a formula and a total."""
    book = openpyxl.Workbook()
    book.active.title, book.active["A1"] = "Notes", "=SUM(Staff!A4:A9)"
    sheet = book.create_sheet("Staff")
    for row in (["Staff of 2024"], [], [*people[0]]):
        sheet.append(row)
    for i, row in enumerate(people):
        pay = float(row["pay"]) if row["pay"] else None
        since = None if i == 8 else dt.date.fromisoformat(row["since"])
        sheet.append([int(row["age"]), pay, row["site"] or None, since])
        if pay:
            sheet.cell(sheet.max_row, 2).number_format = "#,##0.00 €"
        if i == 30:
            sheet.append([])
    sheet.append(["Total", "=SUM(B4:B64)"])
    sheet["A3"].font, sheet.freeze_panes = openpyxl.styles.Font(bold=True), "A4"
    sheet.column_dimensions["B"].width = 21
    return book


def cells(sheet):
    return {cell.coordinate: cell for row in sheet.iter_rows() for cell in row}


def rewritten(path, change):
    """The workbook with `change` made to the dict of its parts."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def test_only_the_holes_change_and_they_take_real_numbers_and_dates(command, book):
    book.save("in.xlsx")
    outcome = command("fill in.xlsx --sheet staff --highlight -o out.xlsx")
    assert outcome.code == 0, outcome.err
    before, after = map(openpyxl.load_workbook, ["in.xlsx", "out.xlsx"])
    assert after.sheetnames == ["Notes", "Staff"] and after["Notes"]["A1"].value[0] == "="
    old, sheet = cells(before["Staff"]), after["Staff"]
    changed = [cell for at, cell in cells(sheet).items() if cell.value != old[at].value]
    assert len(changed) == 13 and all(old[cell.coordinate].value is None for cell in changed)
    assert changed == [cell for cell in cells(sheet).values() if cell.fill.fill_type]
    for cell in changed:
        age = sheet.cell(cell.row, 1).value
        if cell.column == 2:
            assert cell.value == pytest.approx(50 * age, abs=60)
            assert cell.number_format == "#,##0.00 €"
        elif cell.column == 4:
            assert abs(cell.value - dt.datetime(2024, 1, 1) - dt.timedelta(age)).days <= 1
    assert sheet["A3"].font.bold and sheet.freeze_panes == "A4"
    assert sheet.column_dimensions["B"].width == 21


def test_a_sheet_that_is_not_there_is_refused_with_those_that_are(command, book):
    book.save("in.xlsx")
    assert "'Notes'" in command("fill in.xlsx --sheet Stuff -o out.xlsx").err


def test_a_cover_sheet_is_passed_over_or_else_warned_of(command, book):
    book["Notes"].append(["Exported on Monday"])
    book.save("in.xlsx")
    assert "Read 60 rows and 4 columns (sheet 'Staff')" in command("fill in.xlsx -o out.xlsx").err
    for row in (["Made by", "the office"], ["Checked by", "nobody"]):
        book["Notes"].append(row)
    book.save("in.xlsx")
    assert "other sheets are 'Staff' (--sheet" in command("fill in.xlsx -qo out.xlsx").err


@pytest.mark.parametrize(("text", "flag"), [("1.234,5", ""), ("1234,500", "--decimal ,")])
def test_numbers_that_were_typed_as_text_lie_among_real_ones(command, text, flag):
    pd.DataFrame({"pay": [text, 2.125] * 15, "one": 1}).to_excel("in.xlsx", index=False)
    rows = command(f"fill in.xlsx --format csv {flag}").rows
    assert [row["pay"] for row in rows[:2]] == ["1234.5", "2.125"]


def test_a_formula_is_read_by_its_stored_result_and_keeps_it(command, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["twice", "pay"])
    for i in range(2, 32):
        book.active.append([f"=2*{i}", None if i == 9 else 10 * i])
    book.save("in.xlsx")

    def compute(parts, name="xl/worksheets/sheet1.xml"):
        parts["xl/workbook.xml"] = re.sub(b"<calcPr[^>]*>", b"", parts["xl/workbook.xml"])
        for i in range(2, 31):
            for empty in (b"<v />", b"<v/>", b"<v></v>"):
                formula = b"<f>2*%d</f>" % i
                parts[name] = parts[name].replace(formula + empty, formula + b"<v>%d</v>" % (2 * i))

    rewritten("in.xlsx", compute)
    assert "1 formulas or merged cells" in command("fill in.xlsx -o out.xlsx").err
    assert openpyxl.load_workbook("out.xlsx").active["A31"].value == "=2*31"
    frame = pd.read_excel("out.xlsx")
    assert frame.twice[:29].tolist() == [*range(4, 62, 2)]
    assert frame.pay[7] == pytest.approx(90, abs=5)


@pytest.mark.parametrize("source", ["in.csv", "in.xlsx"])
def test_text_that_starts_with_an_equals_sign_stays_text(command, save, people, source):
    rows = [{"=age": row["age"], "site": row["site"] and f"=1+{row['site']}"} for row in people]
    save(rows)
    book = openpyxl.Workbook()
    for row in [[*rows[0]], *([*row.values()] for row in rows)]:
        book.active.append([cell or None for cell in row])
    for cell in cells(book.active).values():
        cell.data_type = "s" if cell.value else "n"
    book.save("in.xlsx")
    assert command(f"fill {source} --add-indicator -o out.xlsx").code == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert {(cell.data_type, cell.value[0]) for cell in [sheet["A1"], *sheet["B"][1:]]} == {
        ("s", "=")
    }
    assert [cell.value for cell in sheet["C"][1:]] == [not row["site"] for row in rows]


def test_a_link_to_a_drawing_that_is_not_there_does_no_harm(command, book):
    book.save("in.xlsx")
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/drawing"
    link = f'<Relationship Id="rId1" Type="{kind}" Target="../drawings/drawing1.xml"/>'
    links = {"xl/worksheets/_rels/sheet2.xml.rels": f"<Relationships>{link}</Relationships>"}
    rewritten("in.xlsx", lambda parts: parts.update(links))
    assert command("fill in.xlsx -o out.xlsx").code == 0
    assert pd.read_excel("out.xlsx", "Staff", header=2, nrows=30).notna().all(axis=None)


def test_what_the_library_drops_is_a_warning_before_the_work(command, book):
    book.save("in.xlsx")
    extra = {"xl/vbaProject.bin": b"", "xl/slicers/slicer1.xml": b"<slicers/>"}
    rewritten("in.xlsx", lambda parts: parts.update(extra))
    first = command("fill in.xlsx --sheet 2 -o out.xlsx").err.splitlines()[0]
    assert first == "svmimpute: warning: The output will not keep macros; slicers."


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda parts: parts.pop("xl/workbook.xml"), "zip archive"),
        (lambda parts: parts.update({"xl/worksheets/sheet2.xml": b"<worksheet><sh"}), "damaged"),
        (lambda parts: parts.pop("xl/worksheets/sheet2.xml"), "damaged"),
        (lambda parts: parts.update({"xl/styles.xml": b"<a><b/></a>"[:-1]}), "damaged"),
        (lambda parts: parts.update({"xl/styles.xml": b" " * 40 * limits.MIB}), "unpacks to more"),
    ],
)
def test_a_workbook_that_is_damaged_or_vast_is_refused(command, book, change, cause):
    book.save("in.xlsx")
    rewritten("in.xlsx", change)
    outcome = command("fill in.xlsx -o out.xlsx")
    assert (outcome.code, Path("out.xlsx").exists()) == (1, False)
    assert cause in outcome.err


def test_draws_lie_below_one_another_in_a_new_workbook(command, book):
    book.save("in.xlsx")
    long = pd.read_excel(io.BytesIO(command("draw in.xlsx --sheet 2 -m 2 --max-iter 1").out))
    assert long.isna().groupby(long[".imp"]).sum().sum(axis=1).tolist() == [13, 0, 0]
    assert long[".id"].tolist() == [*range(1, 61)] * 3
