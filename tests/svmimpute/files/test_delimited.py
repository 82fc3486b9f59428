import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files import splicing
from svmimpute._files.options import ColumnHints
from svmimpute._table.plain import PlainTable

CELLS = st.text('pq,;\t|"\r\n é€7', max_size=6)


def parse(raw, separator):
    return list(csv.reader(io.StringIO(raw.decode(), newline=""), delimiter=separator))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    fill=CELLS.map(lambda text: f"x{text}x"),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_filled_and_read_again(
    read, rows, fill, separator, quoting
):
    table = [["id", "a", "b"], *([str(i), *row] for i, row in enumerate(rows))]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(table)
    file = read(text.getvalue(), columns=dict.fromkeys("ab", ColumnHints("text")))
    assert [(cell or "").split() for cell in file.values["b"]] == [b.split() for _, b in rows]
    assert file.written() == text.getvalue().encode()
    for before, after in zip(table, parse(file.written(a=fill), separator), strict=True):
        is_hole = not before[1].strip()
        assert after[::2] == before[::2]
        assert after[1].strip() == fill if is_hole else after[1] == before[1]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('ab1.5,,,;"\n\n\r -/:%?', max_size=40), st.sampled_from(["stop", "skip"]))
def test_any_text_is_refused_with_a_message_or_comes_back_unchanged(read, content, ragged):
    try:
        file = read(content, ragged_rows=ragged)
    except ValueError as error:
        assert str(error).startswith(("Line ", "The file ", "Column names"))
    else:
        assert file.written() == content.encode()


def test_fills_keep_the_padding_and_quoting_of_their_column(read):
    content = '"a", b\n"x", 1\nNA, ?\n"", 3\n"y", "NA"\n'
    assert read(content).written(a="x", b=2) == b'"a", b\n"x", 1\n"x", 2\n"x", 3\n"y", 2\n'


def test_a_file_of_many_parts_is_written_in_order(read, monkeypatch):
    monkeypatch.setattr(splicing, "_CELLS_AT_ONCE", 1)
    content = "a,b\n" + "".join(f"{i},{'?' if i % 3 else i}\n" for i in range(2500))
    assert read(content).written(b=-1) == content.replace("?", "-1").encode()


def with_flag(table, flags):
    return PlainTable((*table.names, "was;b"), (*table.columns, np.array(flags)))


def test_added_columns_follow_the_last_cell(read):
    file, stream = read("Title\na;b;\n1;;\n2;5;\n"), io.BytesIO()
    file.file.write(with_flag(file.filled(b=7), [True, False]), stream)
    assert stream.getvalue() == b'Title\na;b;"was;b";\n1;7;1;\n2;5;0;\n'


@pytest.mark.parametrize(("level", "hole"), [("x", "NA"), ("NA", "")])
def test_the_long_file_is_a_bare_table_whose_holes_r_knows(read, level, hole):
    lines = ["Title", "", "a,b,", "007, ?,", "", f",{level},", ",,", "012,y,", "Source: us", ""]
    file, stream = read("\r\n".join(lines), missing=("?",)), io.BytesIO()
    file.file.write_long([file.file.table, file.filled(a=9, b="y"), file.filled(a=8)], stream)
    assert stream.getvalue().decode().split("\r\n") == [
        ".imp,.id,a,b",
        *(f"0,1,007,{hole}", f"0,2,NA,{level}", "0,3,012,y"),
        *("1,1,007, y", f"1,2,009,{level}", "1,3,012,y"),
        *(f"2,1,007,{hole}", f"2,2,008,{level}", "2,3,012,y"),
        "",
    ]


def test_repeated_names_are_refused(read):
    with pytest.raises(ValueError, match="Column names are repeated: 'a'"):
        read("a,b,a \n1,2,3\n")
