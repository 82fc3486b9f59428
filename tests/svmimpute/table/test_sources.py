import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from svmimpute._table.marked import MarkedTable


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f8", "M8[D]", "M8[M]", "m8[s]"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_keep_their_type(copy_first, dtype, order):
    table = np.array([[1, 20], [3, 40]], order=order).astype(dtype)
    expected = table.copy()
    table[1, 0], expected[1, 0] = None, table[0, 0]
    table.flags.writeable = False
    filled = copy_first(table)
    assert filled.dtype == table.dtype
    np.testing.assert_array_equal(filled, expected)


@pytest.mark.parametrize("dtype", ["i2", "u8", "f8", "?", "U2", "O"])
def test_masked_cells_are_filled_and_unmasked(copy_first, dtype):
    data = np.array([[1, 0], [0, 5]]).astype(dtype)
    table = np.ma.array(data, mask=[[0, 0], [1, 0]], hard_mask=True)
    filled = copy_first(table)
    assert isinstance(filled, np.ma.MaskedArray) and filled.dtype == data.dtype
    assert filled.tolist() == np.array([[1, 0], [1, 5]]).astype(dtype).tolist()
    assert table.mask[1, 0] and table.data[1, 0] == data[1, 0]


@pytest.mark.parametrize("hole", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT])
def test_every_marker_is_a_hole_among_objects(copy_first, hole):
    table = np.array([[1.5, "a", 2, True], [hole] * 4, [2.5, "b", 7, False]], object)
    filled = copy_first(table)
    assert filled.dtype == object
    assert filled[1].tolist() == [1.5, "a", 2, True]


def test_a_list_of_rows_comes_back_as_an_array(copy_first):
    assert copy_first([[1, 2], [np.nan, 3]]).dtype == np.float64
    assert copy_first([[1, "a"], [None, np.nan]]).tolist() == [[1, "a"], [1, "a"]]


def test_a_fill_is_not_cut_to_the_width_of_a_text_array(copy_first):
    filled = copy_first(np.array([["?"]]), np.array([["longer"], ["?"]]), missing_values="?")
    assert filled.tolist() == [["longer"]]


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
def test_variable_width_strings_are_filled(copy_first):
    table = np.array([["a"], [None]], np.dtypes.StringDType(na_object=None))
    filled = copy_first(table)
    assert filled.dtype == table.dtype and filled.tolist() == [["a"], ["a"]]


def test_a_marked_table_keeps_its_masked_nulls_and_says_which_rows_were_filled(copy_first):
    table = pa.table({"n": [4, None, 6, None], "label": ["b", "a", None, "a"]})
    filled = copy_first(MarkedTable(table, {"n": np.array([False, False, False, True])}))
    assert filled.table.to_pydict() == {"n": [4, 4, 6, None], "label": ["b", "a", "b", "a"]}
    assert {name: rows.tolist() for name, rows in filled.filled.items()} == {"n": [1], "label": [2]}


def test_statas_missing_values_are_holes(copy_first):
    codes = [pd.io.stata.StataMissingValue(code) for code in (101, 102)]
    frame = pd.DataFrame({"n": [1.5, *codes, 4.0], "none": [codes[0]] * 4, "x": range(4)})
    assert list(copy_first(frame, columns=["n"])["n"]) == [1.5, 1.5, 1.5, 4.0]


def test_filling_an_array_imports_no_frame_library_and_no_scikit_learn():
    script = """
import sys
import numpy as np
import svmimpute
x = np.arange(40.0)
filled = svmimpute.impute(np.column_stack([x, np.where(x == 7, np.nan, x)]), n_jobs=1)
assert abs(filled[7, 1] - 7) < 2
print({"pandas", "polars", "pyarrow", "narwhals", "sklearn", "matplotlib"} & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (np.ones(3), ValueError, r"shape is \(3,\)"),
        (np.ones((2, 2, 2)), ValueError, "rows and columns"),
        (pd.Series([1.0, None]), ValueError, "data frame"),
        ([[1, 2], [3]], ValueError, "rows and columns"),
        (np.ones((0, 3)), ValueError, "no rows"),
        (pd.DataFrame(index=range(3)), ValueError, "no columns"),
        (np.ones((2, 2), complex), ValueError, "Complex"),
        (sparse.eye(3).tocsr(), TypeError, "toarray"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pa.record_batch({"a": [1]}), TypeError, "not RecordBatch"),
        ("survey.csv", TypeError, "Read a file"),
        ({"a": [1.0, None]}, TypeError, "not dict"),
    ],
)
def test_what_is_not_a_table_is_refused(copy_first, table, error, message):
    with pytest.raises(error, match=message):
        copy_first(table)
