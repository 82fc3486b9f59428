from pathlib import Path

import pandas as pd
import pytest

import svmimpute


def test_a_saved_model_fills_its_own_file_as_fill_does(command, save, people):
    save(people)
    assert command("fit in.csv -o model --report page.html").out == b""
    assert command("fill in.csv --model model").rows == command("fill in.csv").rows
    assert "site" in Path("page.html").read_text(encoding="utf-8")


def test_next_months_file_may_be_spelt_otherwise(command, save, people):
    save(people)
    command("fit in.csv -o model")
    clean = "age,pay,site,since\n30,,Köln,2024-01-31\n,3500.25,,2024-03-11\n"
    first, second = command("fill - --model model", stdin=clean.encode()).rows
    other = "SITE;Note;Since;Pay ;age\nKÖLN;1/2/24;31.01.2024;;30\n;;11.03.2024;3500,25;?\n"
    assert command("fill - --model model", stdin=other.encode("cp1252")).out.decode("cp1252") == (
        f"SITE;Note;Since;Pay ;age\nKÖLN;1/2/24;31.01.2024;{first['pay'].replace('.', ',')};30\n"
        f"Oslo;;11.03.2024;3500,25;{second['age']}\n"
    )
    assert abs(int(second["age"]) - 70) <= 2


def test_one_row_is_read_as_the_models_file_was(command, save, people):
    def typed(row):
        year, month, day = row["since"].split("-")
        site = {"Köln": "1", "Oslo": "2+", "": "NA"}[row["site"]]
        return row | {"since": f"{month}/{day}/{year}", "site": site, "pay": row["pay"] or "-99"}

    save([*map(typed, people)])
    command("fit in.csv -o model --missing-values pay=-99")
    outcome = command("fill - --model model", stdin=b"age,pay,site,since\n,-99,1,02/03/2024\n")
    (row,) = outcome.rows
    assert abs(int(row["age"]) - 33) <= 3
    assert float(row["pay"]) == pytest.approx(1650, abs=200)
    assert len(row["pay"].partition(".")[2]) in (1, 2)


def test_columns_without_any_value_are_filled_from_the_model(command, save, people):
    save(people)
    command("fit in.csv -o model")
    (row,) = command("fill - --model model", stdin=b"age,pay,site,since\n70,,,\n").rows
    assert (row["site"], row["since"][:7]) == ("Oslo", "2024-03")


def test_models_pass_between_python_and_the_command(command, save, people):
    frame = pd.read_csv(save(people), parse_dates=["since"])
    svmimpute.SVMImputer(n_jobs=1).fit(frame).save("from-python")
    command("fit in.csv -o from-command")
    expected = svmimpute.load("from-command").transform(frame)
    rows = command("fill in.csv --model from-python").rows
    assert [float(row["pay"]) for row in rows] == pytest.approx(list(expected.pay), abs=0.0051)


@pytest.mark.parametrize(
    ("table", "flags", "code", "cause"),
    [
        ("age,pay,site\n1,2,x\n", "", 1, "lacks columns that were there in fitting: 'since'"),
        ("age,pay,site,since\nold,,,\n", "", 1, "Line 2: column 'age' has 'old' among numbers"),
        ("age;pay;site;since\n1;1.234;;\n", "", 1, "Give the decimal mark"),
        ("age,pay,site,since\n1,,,\n", "--effort fast", 2, "--effort is settled by the model"),
        ("age,pay,site,since\n1,,,\n", "-o model", 2, "would replace the model"),
        ("age,pay,site,since\n1,,,\n", "--model in.csv", 1, "not a saved"),
    ],
)
def test_what_a_model_cannot_take(command, save, people, table, flags, code, cause):
    save(people)
    command("fit in.csv -o model --effort fast")
    outcome = command(f"fill - --model model {flags}", stdin=table.encode())
    assert (outcome.code, outcome.out) == (code, b"")
    assert cause in outcome.err
