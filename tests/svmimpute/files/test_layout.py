import pytest

HEADER = "name,age,height,city"
ROWS = ["Ann,31,1.62,Oslo", "Bob,,1.80,Rome", "Cy,45,,Oslo", "Di,28,1.75,"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
VALUES = {
    "name": ["Ann", "Bob", "Cy", "Di"],
    "age": [31, None, 45, 28],
    "height": [1.62, 1.8, None, 1.75],
    "city": ["Oslo", "Rome", "Oslo", None],
}
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs with decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "pipes": CLEAN.replace(",", " | "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " ,  "),
    "no-break spaces": CLEAN.replace(",", "\xa0,"),
    "all quoted": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "empty rows": CLEAN.replace("Cy", ",,,\nCy") + ",,,\n,,,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on rows": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "trailing separator on the header": CLEAN.replace("\n", ",\n", 1),
    "thousands of empty columns": CLEAN.replace("\n", "," * 3000 + "\n"),
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "a title": "Staff list\n\n" + CLEAN,
    "a padded title": "Staff list,,,\n,,,\n" + CLEAN,
    "a title with commas": "Staff list, all sites, 2024\n" + CLEAN,
    "a title with a comma, over semicolons": "Staff, 2024\nDraft, 2\n" + CLEAN.replace(",", ";"),
    "export details": "Exported:,2024-05-01,,\nBy:,Ann,,\n\n" + CLEAN,
    "comments": "# source: HR; checked\n# rows: 4\n" + CLEAN,
    "group names": "Person,Body,,Place\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "a remark below": CLEAN + "Source: HR\n",
    "a padded remark below": CLEAN + ",,,\nSource: HR,,,\nChecked,,,\n",
    "a remark with a comma below": CLEAN + "\nSource: HR, May 2024\n",
    "totals": CLEAN + "Total,104,5.17,\n\nSource: HR\n",
    "two files joined": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_comes_back_whole(read, content):
    file = read(content)
    assert file.values == VALUES
    assert file.written() == content.encode()
    filled = read(file.written(age=39, height=1.7, city="Rome"))
    assert [filled.values[name][row] for name, row in [("age", 1), ("height", 2), ("city", 3)]] == [
        39,
        1.7,
        "Rome",
    ]


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("a title", "names are on line 3"),
        ("empty rows", "line 4 and 2 more, with only empty cells (--empty-rows fill"),
        ("totals", "line 6, a row of totals"),
        ("a remark below", "line 6, a remark"),
        ("two files joined", "line 4, where the header comes again"),
    ],
)
def test_lines_that_are_left_out_are_told(read, kind, told):
    assert told in read(SAME_TABLE[kind]).summary


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("a, kg;b, cm\n1,5;2,5\n", {"a, kg": [1.5], "b, cm": [2.5]}),
        ("a,b\n1,x;y\n2,z;w\n", {"a": [1, 2], "b": ["x;y", "z;w"]}),
        ("a,b\n1,x|y|z\n2,z|w|v\n", {"a": [1, 2], "b": ["x|y|z", "z|w|v"]}),
        ("a\tb\nLee, Ann\t1\nRay, Bob\t2\n", {"a": ["Lee, Ann", "Ray, Bob"], "b": [1, 2]}),
        ('a,b\n"x\ny",1\n"p ""q""",2\n', {"a": ["x\ny", 'p "q"'], "b": [1, 2]}),
        ('a,b\n5" nail,1\n3" nail,2\n', {"a": ['5" nail', '3" nail'], "b": [1, 2]}),
        (",a\n0,x\n1,y\n", {"column 1": [0, 1], "a": ["x", "y"]}),
        (",a,b\np,x,u\nq,y,v\n", {"column 1": ["p", "q"], "a": ["x", "y"], "b": ["u", "v"]}),
        ("a,,b\np,x,u\nq,y,v\n", {"a": ["p", "q"], "column 2": ["x", "y"], "b": ["u", "v"]}),
        ("Tea,Milk\nTea,\n,Milk\n", {"Tea": ["Tea", None], "Milk": [None, "Milk"]}),
        ("0,1\n7,3\n2,9\n", {"0": [7, 2], "1": [3, 9]}),
        ("land,2023,2024\nx,7,3\n", {"land": ["x"], "2023": [7], "2024": [3]}),
        ("land,2024\nx,7\ny,8\n", {"land": ["x", "y"], "2024": [7, 8]}),
        ('a\n1\n""\nNA\n\n4\n', {"a": [1, None, None, 4]}),
        ("a,b,c\n1,,\n2,,\n", {"a": [1, 2], "b": [None, None], "c": [None, None]}),
        ("a,b\nx,1\ny,2\nz,\n", {"a": ["x", "y", "z"], "b": [1, 2, None]}),
        ("a,b\n\nx,1\n\ny,2\n\nz z,\n", {"a": ["x", "y", "z z"], "b": [1, 2, None]}),
        ("a,b\nTotal,1\nx,2\nTotal,3\n", {"a": ["Total", "x", "Total"], "b": [1, 2, 3]}),
    ],
)
def test_tables_that_could_be_mistaken(read, content, values):
    assert read(content).values == values


def test_empty_rows_and_totals_can_be_data(read):
    content = "a,b\nx,1\n,\n\nTotal,1\n"
    file = read(content, empty_rows="fill", total_row="use")
    assert file.written(a="x", b=1) == b"a,b\nx,1\nx,1\n\nTotal,1\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_row_with_too_many_fields_names_its_line_and_the_way_out(read, end):
    content = 'a,b\n1,"x\ny"\n\n2,Lee, Ann\n3,\n4,z\n'.replace("\n", end)
    with pytest.raises(ValueError, match=r"Line 5 has 3 fields where the table has 2.*rows skip"):
        read(content)
    for way_out in ({"ragged_rows": "skip"}, {"skip_lines": (range(5, 6),)}):
        file = read(content, **way_out)
        assert file.values["a"] == [1, 3, 4]
        assert file.written(b="z") == content.replace("3,", "3,z").encode()


def test_one_row_with_a_spare_separator_is_pointed_out(read):
    assert "Line 3 has more separators" in read("a,b\nx,u\nLee, Ann,\nz,v\n").summary
    assert "more separators" not in read(SAME_TABLE["trailing separators on rows"]).summary


def test_short_rows_are_padded_only_on_request(read):
    content = "a,b,c\n1,2,3\n4\n5,6\n7,8,9\n"
    with pytest.raises(ValueError, match=r"Line 3 has 1 field where.*--ragged-rows pad"):
        read(content)
    assert read(content, ragged_rows="pad").written(c=0) == b"a,b,c\n1,2,3\n4,,0\n5,6,0\n7,8,9\n"


@pytest.mark.parametrize("cut", ["Ed", "Ed,3", "4"])
def test_a_file_that_is_cut_short_is_not_passed_over_in_silence(read, cut):
    with pytest.raises(ValueError, match="Line 6 has"):
        read(CLEAN + cut)


@pytest.mark.parametrize(
    "content",
    [
        "5.1,3.5,1.4,setosa\n4.9,3.0,,setosa\n4.7,3.2,1.3,setosa\n",
        "39,Private,77516,Male\n50,Private,83311,Male\n",
        "\n".join(ROWS),
    ],
)
def test_a_file_without_a_header_needs_the_option(read, content):
    with pytest.raises(ValueError, match=r"Line 1 looks like data.*--header-line 0"):
        read(content)
    file = read(content, header_line=0)
    assert list(file.values) == [f"column {j}" for j in (1, 2, 3, 4)]
    assert len(file.values["column 1"]) == len(content.splitlines())
    assert file.written() == content.encode()


def test_a_header_that_is_shorter_than_every_row_is_not_taken_for_a_title(read):
    with pytest.raises(ValueError, match=r"Line 2 has 3 fields|Line 2 looks like data"):
        read("a,b\nr1,1,2\nr2,3,4\nr3,5,6\n")


def test_the_header_line_can_be_named(read):
    assert read("Staff,list\n\na,b\nx,y\n", header_line=3).values == {"a": ["x"], "b": ["y"]}
    with pytest.raises(ValueError, match="--header-line is 2, but"):
        read("Staff,list\n\na,b\nx,y\n", header_line=2)


def test_an_unknown_separator_is_pointed_out(read):
    assert "--separator" in read("a:b\nx:y\n").summary
    assert read("a b\n1 \n3 4\n", separator=" ").values == {"a": [1, 3], "b": [None, 4]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "is empty"), ("\n \n,,\n", "is empty"), ("a,b\n", "no rows"), ("a,b\n,\n", "no rows")],
)
def test_a_file_without_rows_is_refused(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)
