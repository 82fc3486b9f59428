import datetime as dt
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import svmimpute

START = dt.datetime(2024, 3, 1, 6, 10)
SPELLINGS = {
    "timestamp": lambda x: f"{START + dt.timedelta(hours=7 * x):%Y-%m-%d %H:%M}",
    "zoned": lambda x: f"{START + dt.timedelta(seconds=7001 * x):%Y-%m-%dT%H:%M:%S}+02:00",
    "day first": lambda x: f"{START + dt.timedelta(days=x):%d/%m/%Y}",
    "month's name": lambda x: f"{START + dt.timedelta(days=3 * x):%B %d, %Y}",
    "clock": lambda x: f"{START + dt.timedelta(minutes=11 * x):%I:%M %p}",
    "exponent": lambda x: f"{(x + 2) * 1e-9:.2e}",
    "some exponents": lambda x: f"{(x + 1) ** 2 * 1e-6:.3g}",
    "per cent": lambda x: f"{x}%",
    "money": lambda x: f"€ {1000 + 17.25 * x:,.2f}",
    "German money": lambda x: f"{1000 + 17.25 * x:_.2f} €".translate(str.maketrans("._", ",.")),
    "thousands": lambda x: f"{40 * x:,}",
    "accounts": lambda x: f"({30 - x:.1f})" if x < 30 else f"{x - 30:.1f}",
    "bare days": lambda x: "{0.month}/{0.day}/{0.year}".format(START + dt.timedelta(days=x)),
    "signed": lambda x: f"{40.5 - x:+.1f}",
    "postcode": lambda x: "02134" if x < 30 else "90210",
}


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


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_row_alone_is_filled_to_the_letter_as_in_its_file(command, save, name):
    rows = [{"x": x, "v": "" if x in (4, 47) else SPELLINGS[name](x)} for x in range(60)]
    save(rows)
    flags = "--categorical v" * (name == "postcode")
    assert command(f"fit in.csv -o model --effort fast {flags}").code == 0
    whole = command("fill in.csv --model model").rows
    for x in (4, 47):
        assert whole[x]["v"]
        save([rows[x]], "one.csv")
        assert command("fill one.csv --model model").rows == [whole[x]]


@pytest.mark.parametrize(
    ("name", "neighbour", "fill"),
    [
        ("exponent", "0", r"\d\.\d\de-09"),
        ("timestamp", "2024-03-09 00:00", r"2024-03-02 (09|1[01]):\d\d"),
        ("postcode", "90210", "02134"),
        ("bare days", "12/12/2024", r"3/[3-7]/2024"),
        ("signed", "-3.5", r"\+\d\d\.\d"),
    ],
)
def test_a_plain_neighbour_does_not_coarsen_a_fill(command, save, name, neighbour, fill):
    save([{"x": x, "v": SPELLINGS[name](x)} for x in range(60)])
    flags = "--categorical v" * (name == "postcode")
    command(f"fit in.csv -o model --columns v --no-find-rules {flags}")
    rows = command("fill - --model model", stdin=f"x,v\n4,\n50,{neighbour}\n".encode()).rows
    assert re.fullmatch(fill, rows[0]["v"])


@pytest.mark.parametrize(
    ("separator", "mark", "flags"),
    [(",", ",", "--decimal ,"), (";", ",", "--decimal ,"), (";", ".", "--decimal .")],
)
def test_a_model_keeps_its_files_decimal_mark(command, save, separator, mark, flags):
    save([{"x": x, "v": f"1{mark}{10 * x:03}"} for x in range(60)], delimiter=separator)
    command(f"fit in.csv -o model --columns x,v {flags}")
    save([{"x": "", "v": f"1{mark}100"}, {"x": 30, "v": ""}], "new.csv", delimiter=separator)
    assert command("fill new.csv --model model -o out.csv").code == 0
    filled = pd.read_csv("out.csv", sep=separator, decimal=mark)
    np.testing.assert_allclose(filled, [[10, 1.1], [30, 1.3]], rtol=0.02)


def test_a_file_that_shows_another_mark_overrules_the_model(command, save):
    save([{"x": f"{x}.5", "v": f"{1000 + 10 * x:,.2f}"} for x in range(60)], delimiter=";")
    command("fit in.csv -o model --columns v")
    filled = command("fill - --model model", stdin=b"x;v\n30,5;\n").out.decode()
    assert re.fullmatch(r"x;v\n30,5;1[23]\d\d,\d\d\n", filled)


@pytest.mark.parametrize("scale", [1e-2, 1e-9])
def test_a_model_of_an_array_keeps_its_precision_in_a_file(command, scale):
    table = np.arange(60.0)[:, None] * [1, scale]
    imputer = svmimpute.SVMImputer(columns=[1], n_jobs=1).fit(table)
    imputer.save("model")
    (row,) = command("fill - --model model", stdin=b"x,v\n30,\n").rows
    assert float(row["v"]) == pytest.approx(imputer.transform([[30, np.nan]])[0, 1], 1e-5, 0)


def test_a_model_of_a_frame_keeps_the_time_of_day_in_a_file(command):
    frame = pd.DataFrame({"x": range(60), "v": pd.date_range(START, periods=60, freq="7h")})
    imputer = svmimpute.SVMImputer(columns=["v"], n_jobs=1).fit(frame)
    imputer.save("model")
    (row,) = command("fill - --model model", stdin=b"x,v\n30,\n").rows
    assert row["v"] == str(imputer.transform(frame.assign(v=pd.NaT))["v"][30])


def test_a_model_holds_no_value_of_a_column_that_it_does_not_use(command, save, people):
    save(people)
    command("fit in.csv -o model --columns site --inputs age")
    assert b"2024-" not in Path("model").read_bytes()


def test_words_for_holes_and_names_in_any_case_apply_to_parquet(command, save, people):
    save([row | {"site": row["site"] or "refused"} for row in people])
    command("fit in.csv -o model --missing-values site=REFUSED")
    expected = [row["site"] for row in command("fill in.csv --model model").rows]
    assert set(expected) == {"Köln", "Oslo"}
    frame = pd.read_csv("in.csv", parse_dates=["since"])
    assert list(svmimpute.load("model").transform(frame)["site"]) == expected
    frame.rename(columns=str.upper).to_parquet("in.parquet")
    for flags in ("--model model", "--missing-values site=REFUSED", "--missing Refused"):
        assert command(f"fill in.parquet {flags} -o out.parquet").code == 0
        assert list(pd.read_parquet("out.parquet")["SITE"]) == expected


def test_a_mark_that_contradicts_the_model_does_not_scale_a_cell_by_a_thousand(command, save):
    save([{"x": f"{x},5", "v": f"4,{10 * x:03}", "w": x} for x in range(60)], delimiter=";")
    command("fit in.csv -o model --columns w")
    text = b"x;v;w\n50.5;4,500;\n"
    outcome = command("fill - --model model", stdin=text)
    assert outcome.code == 1
    assert "column 'v' has '4,500', where the sign may mark" in outcome.err


@pytest.mark.parametrize("n_rows", [80, 2500], ids=["common", "rare"])
def test_a_level_keeps_its_decimals_beside_whole_ones(command, save, n_rows):
    save([{"x": 1, "v": 2.25}] * 40 + [{"x": 0, "v": 3.5}] * (n_rows - 41) + [{"x": 0, "v": 4}])
    command("fit in.csv -o model --columns v --categorical v")
    assert command("fill - --model model", stdin=b"x,v\n1,\n0,4\n").rows[0]["v"] == "2.25"


@pytest.mark.parametrize(("level", "dtype"), [(2.25, "Int64"), (300, "Int8"), (-1, "UInt8")])
def test_a_level_is_not_cut_to_fit_a_column(level, dtype):
    frame = pd.DataFrame({"x": range(60), "v": [level] * 30 + [4] * 30})
    imputer = svmimpute.SVMImputer(columns=["v"], categorical=["v"], n_jobs=1).fit(frame)
    new = pd.DataFrame({"x": [55, 3], "v": pd.array([None, 4], dtype)})
    assert list(imputer.transform(new)["v"]) == [4, 4]
    with pytest.raises(ValueError, match=f"cannot hold its fill {level}"):
        imputer.transform(new.assign(x=3))


def test_a_model_does_not_add_an_indicator_twice(command, save, people):
    save(people)
    command("fit in.csv -o model --effort fast --add-indicator")
    command("fill in.csv --model model -o once.csv")
    outcome = command("fill once.csv --model model")
    assert (outcome.code, outcome.out) == (1, b"")
    assert "which the table already has" in outcome.err


def test_columns_that_a_model_copies_keep_their_types_in_parquet(command, save):
    pq = pytest.importorskip("pyarrow.parquet")
    save([{"x": x, "v": 2 * x, "w": 1.5} for x in range(60)])
    command("fit in.csv -o model --columns v --weights w")
    text = b"x,v,w,id,day,either,odd\n4,,0.5,7,2024-01-31,1/2/24,1e999\n"
    assert command("fill - --model model -o out.parquet", stdin=text).code == 0
    (row,) = pq.read_table("out.parquet", columns=["w", "id", "day", "either", "odd"]).to_pylist()
    assert [*row.values()] == [0.5, 7, dt.date(2024, 1, 31), "1/2/24", "1e999"]


@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
def test_durations_from_parquet_are_written_with_their_unit(command, unit):
    pytest.importorskip("pyarrow")
    waits = pd.to_timedelta([93605, 0.25, -61, None], "s").as_unit(unit)
    pd.DataFrame({"x": [1, None, 2, 3], "wait": waits}).to_parquet("in.parquet")
    rows = command("fill in.parquet --columns x --format csv").rows
    assert [row["wait"] for row in rows] == ["26:00:05", "00:00:00.25", "-00:01:01", ""]


def test_new_rows_need_no_column_of_weights(command, save):
    save([{"w": 1 + x % 3, "x": x, "v": 2 * x} for x in range(60)])
    command("fit in.csv -o model --columns v --weights w")
    outcome = command("fill - --model model", stdin=b"x,v\n30,\n31,62\n")
    assert outcome.rows[0] == {"x": "30", "v": "60"}
    assert "unfilled" not in outcome.err
