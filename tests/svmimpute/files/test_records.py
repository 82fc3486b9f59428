import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files import limits
from svmimpute._files.options import Dialect
from svmimpute._files.text.records import read_records


def records_of(content, block):
    raw = content.encode()
    blocks = (raw[start : start + block] for start in range(0, len(raw), block))
    return [records for records, _ in read_records(blocks, Dialect(separator=","))]


def fields(content, block):
    return [
        [field[:-1] for field in records.fields[first : first + width].to_pylist()]
        for records in records_of(content, block)
        for first, width in zip(records.first, records.widths, strict=True)
    ]


def by_csv(content):
    rows = csv.reader(io.StringIO(content, newline=""), skipinitialspace=True)
    return [row for row in rows if row]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.text('a,,""" \r\né', max_size=30), st.sampled_from([1, 5, 1000]))
def test_any_text_is_cut_where_the_csv_module_cuts_it(content, block):
    # Whether or not a quote is open, this ending closes the last record.
    content += 'z"\n'
    records = fields(content, block)
    assert [[(by_csv(f) or [[""]])[0][0] for f in record] for record in records] == by_csv(content)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block", [1, 2, 3, 100])
def test_lines_are_counted_alike_wherever_a_block_ends(end, block):
    content = 'a,b\n\n"x\ny",1\nz,2\n\n\nw,3'.replace("\n", end)
    assert [n for records in records_of(content, block) for n in records.lines] == [1, 3, 5, 8]


def test_long_runs_of_blanks_are_trimmed(read):
    pad = " " * 5000
    assert read(f'a,b\n{pad}1{pad},{pad}"x,y"{pad}\n').values == {"a": [1], "b": ["x,y"]}


def test_a_quote_that_is_never_closed_names_its_line(read):
    content = 'a,b\n1,x\n2,"y\n3,z\n'
    with pytest.raises(ValueError, match=r"Line 3 opens a quote.*--quote none"):
        read(content)
    assert read(content, quote=None).values["b"] == ["x", '"y', "z"]


def test_stray_quotes_do_not_swallow_the_rows_between_them(read):
    with pytest.raises(ValueError, match=r"Line 2 opens a quote.*--quote none"):
        read('a,b\n1,"Big deal\n2,x\n3,a "small" one\n4,y\n')


def test_the_column_limit_is_exact(read):
    def table(width):
        return ",".join(f"c{j}" for j in range(width)) + "\n" + ",".join(["1"] * width)

    assert records_of(table(limits.COLUMNS), 10**6)[0].widths.tolist() == [limits.COLUMNS] * 2
    with pytest.raises(ValueError, match="Line 1 has 20,001 columns, and the limit is 20,000"):
        read(table(limits.COLUMNS + 1))


def test_the_line_limit_is_exact(read, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    cell = "x" * (limits.MIB - 2)
    assert read(f"a,b\n1,{cell}\n").values["b"] == [cell]
    with pytest.raises(ValueError, match="Line 2 starts a row longer than the limit of 1 MiB"):
        read(f"a,b\n1,{cell}x\n")


def test_a_row_of_many_quoted_lines_is_held_to_the_line_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    cell = '"' + ("x" * 999 + "\n") * 600 + '"'
    with pytest.raises(ValueError, match="Line 2 starts a row longer than the limit of 1 MiB"):
        read(f"a,b\n{cell},{cell}\n")
