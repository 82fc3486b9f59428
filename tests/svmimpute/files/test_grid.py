import csv
import io
from itertools import pairwise
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._files import grid, limits
from svmimpute._files.text import Text


def fields(content):
    records = grid.split(Text(content.encode(), ",", '"'), is_sample=True)
    data = records.text.data
    edges = [
        records.edges[a : a + n + 1] for a, n in zip(records.first, records.widths, strict=True)
    ]
    return [[data[a + 1 : b].decode() for a, b in pairwise(e)] for e in edges]


def by_csv(content):
    rows = csv.reader(io.StringIO(content, newline=""), skipinitialspace=True)
    return [row for row in rows if row]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.text('a,,""" \r\né', max_size=30), st.sampled_from([1, 5, 1000]))
def test_any_text_is_cut_where_the_csv_module_cuts_it(content, block):
    # Whether or not a quote is open, this ending closes the last record.
    content += 'z"\n'
    with mock.patch.object(grid, "_BLOCK", block):
        records = fields(content)
    assert [[(by_csv(f) or [[""]])[0][0] for f in record] for record in records] == by_csv(content)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.text('ab"\0é, ', max_size=3) | st.text("ab", min_size=60, max_size=70), min_size=1)
)
def test_grouping_cells_never_merges_different_ones(cells):
    content = io.StringIO()
    csv.writer(content).writerows([cell, "x"] for cell in cells)
    codes, texts = grid.split(Text(content.getvalue().encode(), ",", '"')).column(0).distinct()
    assert [texts[code] for code in codes] == [cell.strip(" \0") for cell in cells]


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

    text = Text(table(limits.COLUMNS).encode(), ",", '"')
    assert grid.split(text).widths.tolist() == [limits.COLUMNS] * 2
    with pytest.raises(ValueError, match="Line 1 has 20,001 columns, and the limit is 20,000"):
        read(table(limits.COLUMNS + 1))


def test_the_field_limit_is_exact(read, monkeypatch):
    monkeypatch.setattr(limits, "FIELD_BYTES", limits.MIB)
    assert len(read(f"a,b\n1,{'x' * limits.MIB}\n").values["b"][0]) == limits.MIB
    with pytest.raises(ValueError, match="Line 2 starts a field longer than the limit of 1 MiB"):
        read(f"a,b\n1,{'x' * limits.MIB}x\n")


def test_a_row_of_many_quoted_lines_is_held_to_the_line_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "FIELD_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "LINE_BYTES", limits.MIB)
    cell = '"' + ("x" * 999 + "\n") * 600 + '"'
    with pytest.raises(ValueError, match="Line 2 starts a row longer than the limit of 1 MiB"):
        read(f"a,b\n{cell},{cell}\n")
