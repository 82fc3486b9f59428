import csv
import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files.options import ColumnHints
from svmimpute._files.text import delimited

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
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 333)
    content = "a,b\n" + "".join(f"{i},{'?' if i % 3 else i}\n" for i in range(2500))
    assert read(content).written(b=-1) == content.replace("?", "-1").encode()


def test_added_columns_follow_the_last_cell(read):
    file = read("Title\na;b;\n1;;\n2;5;\n")
    filled = file.filled(b=7)
    filled = replace(filled, table=filled.table.append_column("was;b", [[True, False]]))
    assert file.written(filled) == b'Title\na;b;"was;b";\n1;7;1;\n2;5;0;\n'


def test_another_separator_leaves_each_cell_as_it_was(read):
    file = read('Staff, 2024\r\na\tb\r\nLee, Ann\t1,5\r\n"x\ty"\t\r\n5" nail\t2\r\n')
    assert parse(file.written(to=",", b=2.5), ",") == [
        ["Staff, 2024"],
        ["a", "b"],
        ["Lee, Ann", "1,5"],
        ["x\ty", "2,5"],
        ['5" nail', "2"],
    ]


@pytest.mark.parametrize(
    ("level", "fill"),
    [("\t=1+1", '"\t=1+1"'), ('"\t=1+1"', '"\t=1+1"'), ("=1+1", "=1+1"), ("-ve", "-ve")],
)
def test_a_fill_is_a_formula_only_where_the_files_own_cells_are(read, level, fill):
    file = read(f"a,b\n1,{level}\n2,\n")
    assert file.written(b=file.values["b"][0]).decode() == f"a,b\n1,{level}\n2,{fill}\n"


def test_repeated_names_are_refused(read):
    with pytest.raises(ValueError, match="Column names are repeated: 'a'"):
        read("a,b,a \n1,2,3\n")
