"""SPSS, Stata and SAS files."""

import datetime as dt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pyreadstat = pytest.importorskip("pyreadstat")

AGE = np.arange(20.0, 80)
ROWS = np.arange(60)
LABELS = {"age": "Age in years", "job": "Main activity", "pay": "Monthly pay"}
JOBS = {1: "student", 5: "worker", 3: "retired"}
JOB = np.select([AGE < 35, AGE < 62], [1.0, 5.0], 3.0)
REFUSED, UNPAID = ROWS % 10 == 4, ROWS % 20 == 1


@pytest.fixture
def sav(tmp_path):
    """Refusals are 9 and -8, no pay is -9, and the top age has a label."""
    frame = pd.DataFrame(
        {
            "age": np.where(ROWS == 27, np.nan, AGE),
            "job": np.where(REFUSED, 9, JOB),
            "pay": np.select([ROWS % 10 == 7, UNPAID], [-8, -9], 50.25 * AGE),
            "born": [None if a == 40 else dt.date(2024 - int(a), 1, 1) for a in AGE],
            "town": np.select([ROWS == 5, AGE < 50], ["zz", "Köln"], "Oslo"),
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "in.sav",
        file_label="Wave 3",
        note=["Weighted later"],
        column_labels=LABELS,
        variable_value_labels={
            "job": JOBS | {9: "refused"},
            "pay": {-8: "refused", -9: "no pay"},
            "age": {79: "79 or more"},
        },
        missing_ranges={"job": [9], "pay": [{"lo": -9, "hi": -8}], "town": ["zz"]},
        variable_format={"pay": "DOLLAR10.2", "job": "F1.0", "born": "EDATE10"},
        variable_measure={"job": "nominal", "pay": "scale"},
        variable_display_width={"pay": 14},
    )


@pytest.fixture
def dta(tmp_path):
    """Refusals are .a, and no pay is .n."""

    def tagged(values, **letters):
        values = np.array(values.tolist(), object)
        for letter, rows in letters.items():
            values[rows] = letter
        return values

    pyreadstat.write_dta(
        pd.DataFrame(
            {
                "age": AGE.astype("int32"),
                "job": tagged(JOB.astype(int), a=REFUSED),
                "pay": tagged(50.25 * AGE, a=ROWS % 10 == 7, n=UNPAID),
            }
        ),
        tmp_path / "in.dta",
        file_label="Wave 3",
        column_labels=LABELS,
        variable_value_labels={"job": JOBS | {"a": "refused"}},
        missing_user_values={"job": ["a"], "pay": ["a", "n"]},
        variable_format={"pay": "%9.2f"},
    )


def read(path):
    frame, meta = getattr(pyreadstat, f"read_{path[-3:]}")(path, user_missing=True)
    facts = "column_names_to_labels variable_value_labels missing_ranges original_variable_types "
    facts += "variable_measure variable_display_width file_label notes"
    return frame, {fact: getattr(meta, fact) for fact in facts.split()}


@pytest.mark.parametrize("code", ["pay=-9", "pay=No pay", "-9", "no pay"])
def test_spss_keeps_its_dictionary_and_its_missing_codes_are_holes(command, sav, code):
    outcome = command("fill in.sav -o out.sav --not-applicable", code)
    assert "Labelled codes, read as categories: job." in outcome.err
    (old, before), (new, after) = read("in.sav"), read("out.sav")
    assert after == before
    holes = old.isna() | old.isin({"job": [9], "pay": [-8], "town": ["zz"]})
    pd.testing.assert_frame_equal(new.mask(holes), old.mask(holes))
    assert (new.job == JOB).mean() > 0.96 and {*new.job} == {*JOBS}
    assert new.pay[~UNPAID].tolist() == pytest.approx(50.25 * AGE[~UNPAID], abs=60)
    assert new.age[27] == pytest.approx(47, abs=1) and new.town[5] == "Köln"
    assert abs(new.born[20] - dt.date(1984, 1, 1)).days < 400


def test_stata_keeps_its_labels_and_its_lettered_values_are_holes(command, dta):
    assert command("fill in.dta -o out.dta --not-applicable .n").code == 0
    assert read("out.dta")[1] == read("in.dta")[1]
    new = pd.read_stata("out.dta", convert_missing=True)
    assert (new.job == pd.Series(JOB).map(JOBS)).mean() > 0.96 and new.age.dtype.kind == "i"
    assert [str(cell) for cell in new.pay[UNPAID]] == [".n"] * 3
    assert new.pay[~UNPAID].tolist() == pytest.approx(50.25 * AGE[~UNPAID], abs=60)


def test_a_code_that_is_not_there_is_refused_with_the_labels(command, sav):
    assert "no pay" in command("fill in.sav -o out.sav --not-applicable pay=unpaid").err
    assert "needs a column" in command("fill in.sav -o out.sav --not-applicable -7").err


def test_labels_cross_between_the_programs_and_text_is_warned_of_their_loss(command, sav):
    assert command("fill in.sav -o out.dta").code == 0
    with pd.read_stata("out.dta", iterator=True) as reader:
        frame, labels = reader.read(), reader.variable_labels()
    assert LABELS.items() <= labels.items() and {*frame.job} == {*JOBS.values()}
    assert frame.born[0] == pd.Timestamp("2004-01-01")
    assert "will not keep value labels" in command("fill in.sav -o out.csv").err


def test_a_model_reads_the_next_wave_as_it_read_its_own(command, sav):
    assert command("fit in.sav -o model --not-applicable pay=-9").code == 0
    assert command("fill in.sav --model model -o out.sav").code == 0
    new = read("out.sav")[0]
    assert ((new.pay < 0) == UNPAID).all() and {*new.job} == {*JOBS} and "zz" not in {*new.town}


def test_draws_lie_as_spss_has_its_own(command, sav):
    assert command("draw in.sav -m 2 --max-iter 1 -o long.sav").code == 0
    (old, before), (long, after) = read("in.sav"), read("long.sav")
    assert long.pop("Imputation_").tolist() == [0] * 60 + [1] * 60 + [2] * 60
    pd.testing.assert_frame_equal(long[:60], old)
    assert {*long.job[60:]} == {*JOBS} and after["missing_ranges"] == before["missing_ranges"]


def test_draws_lie_as_stata_imports_them(command, dta):
    assert command("draw in.dta -m 2 --max-iter 1 --not-applicable pay=.n -o long.dta").code == 0
    long = pd.read_stata("long.dta", convert_missing=True, convert_categoricals=False)
    assert long._mj.tolist() == np.repeat([0, 1, 2], 60).tolist()
    assert long._mi.tolist() == [*range(1, 61)] * 3
    # Stata takes only the plain missing value for one that was imputed.
    marks = long.pay.astype(str).to_numpy().reshape(3, 60)
    assert (marks == ".").sum(axis=1).tolist() == [6, 0, 0] and (marks[:, UNPAID] == ".n").all()


def test_names_are_changed_to_suit_the_program_and_kept_as_labels(command, save, people):
    save([{"1st age": row["age"], "pay (€)": row["pay"], "if": row["site"]} for row in people])
    assert "'if' is vif" in command("fill in.csv -o out.dta").err
    assert [*read("out.dta")[1]["column_names_to_labels"].values()] == ["1st age", "pay (€)", "if"]


@pytest.mark.parametrize("place", [182, 194])  # in the first variable's record
def test_a_header_that_crashes_the_library_is_refused(command, place):
    frame = pd.DataFrame({"a": [1.0, np.nan], "b": ["x" * 300, ""], "c": [2.0, 3.0]})
    labels = {"column_labels": [*"ABC"], "variable_value_labels": {"a": {1.0: "one"}}}
    pyreadstat.write_sav(frame, "in.sav", missing_ranges={"c": [3.0]}, row_compress=True, **labels)
    content = bytearray(Path("in.sav").read_bytes())
    content[place] = 1
    Path("in.sav").write_bytes(content)
    outcome = command("fill in.sav -o out.sav")
    assert outcome.code == 1 and "SPSS file is cut short or damaged" in outcome.err
    assert not Path("out.sav").exists()


def test_sas_is_read_and_not_written(command):
    frame = pd.DataFrame({"AGE": AGE, "PAY": np.where(REFUSED, np.nan, 50.25 * AGE)})
    frame["SEEN"] = [dt.date(2024, 1, 1) + dt.timedelta(a) for a in AGE]
    pyreadstat.write_xport(frame, "in.xpt", column_labels={"PAY": "Monthly pay"})
    assert "only read" in command("fill in.xpt").err
    assert command("fill in.xpt -o out.sav").code == 0
    new, facts = read("out.sav")
    assert new.PAY.tolist() == pytest.approx(50.25 * AGE, abs=60)
    assert new.SEEN.equals(frame.SEEN) and facts["column_names_to_labels"]["PAY"] == "Monthly pay"
    assert "plain hole" in command("fill in.xpt -o out.csv --not-applicable .N").err
    Path("cut.xpt").write_bytes(Path("in.xpt").read_bytes()[:-50])
    assert "cut short" in command("fill cut.xpt -o out.csv").err
