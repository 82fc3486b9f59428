"""Every type of column goes to numbers and comes back as it was."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pyarrow as pa
import pytest

PARIS = ZoneInfo("Europe/Paris")
MOMENTS = [dt.datetime(2021, 3, 28, 1, 30, 5), dt.datetime(1969, 7, 20, 20, 17)]
ZONED = [moment.replace(tzinfo=PARIS) for moment in MOMENTS]
DAYS = [dt.date(2024, 2, 29), dt.date(1500, 1, 1)]
SPANS = [dt.timedelta(hours=-5, milliseconds=3), dt.timedelta(days=400)]
TIMES = [dt.time(8, 15), dt.time(23, 59, 59)]
MONEY = [Decimal("19.99"), Decimal("-0.10")]
HUGE = [2**62 + 1, 2**62 + 4]
WORDS = ["né", "b"]

PANDAS = [
    *[(dtype, [1.5, -2.25]) for dtype in ("float64", "float32", "float16", "Float32", object)],
    *[(dtype, [3, 100]) for dtype in ("Int8", "UInt64", "int16[pyarrow]", object, "category")],
    *[(dtype, [False, True]) for dtype in ("boolean", "bool[pyarrow]", object)],
    *[(dtype, WORDS) for dtype in (object, "string", "string[python]", "category")],
    *[(dtype, MOMENTS) for dtype in ("datetime64[ns]", "datetime64[s]", object, "category")],
    *[(dtype, ZONED) for dtype in (pd.DatetimeTZDtype("ns", PARIS), object)],
    *[(dtype, SPANS) for dtype in ("timedelta64[ns]", "timedelta64[ms]", object)],
    *[(object, values) for values in (DAYS, TIMES, MONEY, HUGE, [(1, 2), (3, 4)], [b"a", b"b"])],
    ("Int64", HUGE),
    ("UInt64", [2**64 - 1, 2**64 - 3]),
    (pd.CategoricalDtype(["z", "né", "unused", "b"], ordered=True), WORDS),
    ("category", [pd.Interval(0, 1), pd.Interval(1, 2)]),
    ("period[M]", [pd.Period("2020-01"), pd.Period("2021-05")]),
    (pd.SparseDtype("float64"), [1.5, 0.0]),
    (pd.ArrowDtype(pa.string()), WORDS),
    (pd.ArrowDtype(pa.date32()), DAYS),
    (pd.ArrowDtype(pa.decimal128(6, 2)), MONEY),
]
POLARS = [
    *[(dtype, [1.5, -2.25]) for dtype in (pl.Float64, pl.Float32)],
    *[(dtype, [3, 100]) for dtype in (pl.Int8, pl.UInt32, pl.Int128)],
    *[(dtype, WORDS) for dtype in (pl.String, pl.Categorical, pl.Enum(["z", "né", "b"]))],
    *[(pl.Datetime(unit), MOMENTS) for unit in ("ms", "ns")],
    (pl.Int64, HUGE),
    (pl.Boolean, [False, True]),
    (pl.Datetime("us", "Europe/Paris"), ZONED),
    (pl.Date, DAYS),
    (pl.Duration("ms"), SPANS),
    (pl.Time, TIMES),
    (pl.Decimal(6, 2), MONEY),
    (pl.Binary, [b"a", b"b"]),
]
ARROW = [
    *[(dtype, [1.5, -2.25]) for dtype in (pa.float64(), pa.float32())],
    *[(dtype, [3, 100]) for dtype in (pa.int8(), pa.uint64())],
    *[(dtype, WORDS) for dtype in (pa.string(), pa.large_string(), pa.string_view())],
    *[(pa.timestamp(unit), MOMENTS) for unit in ("s", "ns")],
    *[(dtype, DAYS) for dtype in (pa.date32(), pa.date64())],
    *[(dtype, TIMES) for dtype in (pa.time32("s"), pa.time64("ns"))],
    (pa.dictionary(pa.int8(), pa.string()), WORDS),
    (pa.int64(), HUGE),
    (pa.bool_(), [False, True]),
    (pa.timestamp("ms", "Europe/Paris"), ZONED),
    (pa.duration("ms"), SPANS),
    (pa.decimal128(6, 2), MONEY),
]


@pytest.mark.parametrize(("dtype", "values"), PANDAS, ids=str)
def test_pandas_columns_keep_their_type(copy_first, dtype, values):
    def frame(hole):
        a, b = values
        return pd.DataFrame({"c": pd.Series([a, hole, b, hole], [7, 7, 2, 0], dtype)})

    table = frame(None)
    pd.testing.assert_frame_equal(copy_first(table), frame(values[0]), check_exact=True)
    pd.testing.assert_frame_equal(table, frame(None))


@pytest.mark.parametrize(("dtype", "values"), POLARS, ids=str)
def test_polars_columns_keep_their_type(copy_first, dtype, values):
    def frame(hole):
        a, b = values
        return pl.DataFrame([pl.Series("c", [a, hole, b, hole], dtype)])

    table = frame(None)
    polars.testing.assert_frame_equal(copy_first(table), frame(values[0]), check_exact=True)
    assert table["c"].null_count() == 2


@pytest.mark.parametrize(("dtype", "values"), ARROW, ids=str)
def test_arrow_columns_keep_their_type_and_metadata(copy_first, dtype, values):
    a, b = values
    schema = pa.schema([pa.field("c", dtype, metadata={"unit": "kg"})], {"source": "survey"})
    table = pa.table([pa.chunked_array([[a, None], [b, None]], dtype)], schema=schema)
    filled = copy_first(table)
    assert filled.schema.equals(schema, check_metadata=True)
    assert filled["c"].to_pylist() == [a, a, b, a]


def test_an_ordered_arrow_dictionary_keeps_its_order(copy_first):
    levels = ["low", "unused", "high"]
    column = pa.DictionaryArray.from_arrays(pa.array([2, None, 0]), levels, ordered=True)
    filled = copy_first(pa.table({"c": column}))["c"].chunk(0)
    assert filled.type == column.type
    assert filled.dictionary.to_pylist() == levels
    assert filled.to_pylist() == ["high", "high", "low"]


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_nan_is_a_hole_as_a_null_is(copy_first, library):
    filled = copy_first(library({"c": [2.0, np.nan, None]}))
    assert np.asarray(filled["c"]).tolist() == [2.0, 2.0, 2.0]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_nested_columns_pass_through(copy_first, library):
    with pytest.warns(UserWarning, match="'tags' .* lists"):
        filled = copy_first(library({"x": [1.0, None], "tags": [[1, 2], None]}))
    assert np.asarray(filled["x"]).tolist() == [1.0, 1.0]
    assert len(filled["tags"][0]) == 2


@pytest.mark.parametrize(("dtype", "values"), PANDAS, ids=str)
@pytest.mark.parametrize("nothing", [None, np.nan])
def test_a_new_pandas_column_with_no_type_takes_the_fills(copy_first, dtype, values, nothing):
    fitted_on = pd.DataFrame({"c": pd.Series(values, dtype=dtype)})
    filled = copy_first(pd.DataFrame({"c": [nothing]}), fitted_on)["c"][0]
    expected = values[0]
    if isinstance(expected, dt.time):
        expected = dt.timedelta(hours=expected.hour, minutes=expected.minute)
    elif isinstance(expected, Decimal):
        expected = float(expected)
    elif values is DAYS:
        filled = filled.date()
    elif values is ZONED:
        filled = filled.tz_localize("UTC")
    assert filled == expected


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("values", [[1.5, 2.0], [3, 4], WORDS, [False, True], MOMENTS, SPANS])
def test_a_new_null_column_takes_the_fills(copy_first, library, values):
    filled = copy_first(library({"c": [None]}), library({"c": values}))
    assert pa.table(filled)["c"].to_pylist() == values[:1]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_new_numbers_that_are_all_text_codes_are_filled(copy_first, library):
    codes = {"fitted_on": library({"c": [1.5]}), "missing_values": "?"}
    assert np.asarray(copy_first(library({"c": ["?"]}), **codes)["c"]).tolist() == [1.5]


def test_a_run_end_encoded_column_passes_through(copy_first):
    table = pa.table({"runs": pa.RunEndEncodedArray.from_arrays([2], [7]), "x": [1, None]})
    assert copy_first(table).to_pydict() == {"runs": [7, 7], "x": [1, 1]}


def test_a_category_that_new_rows_lack_is_added_in_its_place(copy_first):
    def frames(values, levels):
        codes = pa.array([levels.index(v) if v else None for v in values])
        return (
            pd.DataFrame({"c": pd.Categorical(values, levels, ordered=True)}),
            pl.DataFrame([pl.Series("c", values, pl.Enum(levels))]),
            pa.table({"c": pa.DictionaryArray.from_arrays(codes, levels, ordered=True)}),
        )

    levels = ["low", "mid", "high"]
    old, new = frames(["mid", "low", "high"], levels), frames(["high", None], ["low", "high"])
    for table, fitted_on in zip(new, old, strict=True):
        filled = copy_first(table, fitted_on)
        if isinstance(filled, pl.DataFrame):
            assert filled["c"].dtype == pl.Enum(levels)
        else:
            assert pa.table(filled)["c"].chunk(0).dictionary.to_pylist() == levels
        assert pa.table(filled)["c"].to_pylist() == ["high", "mid"]


def test_flags_follow_columns_of_several_levels(copy_first):
    names = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")], names=["outer", "inner"])
    table = pd.DataFrame([[1.0, 2.0], [np.nan, 3.0]], columns=names)
    filled = copy_first(table, add_indicator=True, columns=("a", "x"))
    assert filled.columns.names == names.names
    assert filled["missingindicator_a_x"].tolist() == [False, True]


@pytest.mark.parametrize("add_indicator", [False, True])
def test_a_subclass_and_its_attributes_are_kept(copy_first, add_indicator):
    class Survey(pd.DataFrame):
        _constructor = property(lambda self: Survey)

    table = Survey({"a": [1.0, np.nan]}, index=[0, 0])
    table.attrs["wave"] = 3
    filled = copy_first(table, add_indicator=add_indicator)
    assert type(filled) is Survey and filled.attrs == {"wave": 3}


def test_the_result_shares_no_memory_with_a_pandas_table(copy_first):
    table = pd.DataFrame({"a": [1.0, np.nan], "b": [1.0, 2.0]})
    filled = copy_first(table)
    assert not np.shares_memory(filled["b"].to_numpy(), table["b"].to_numpy())


@pytest.mark.parametrize(
    "convert", [lambda t: t, pl.from_arrow, lambda t: t.to_pandas(types_mapper=pd.ArrowDtype)]
)
def test_decimals_and_times_keep_their_type_in_a_row_without_any(copy_first, convert):
    price = pa.array([None, Decimal("0.10"), Decimal("7.25")], pa.decimal128(10, 2))
    table = convert(pa.table({"price": price, "at": [None, dt.time(9, 30), dt.time(12)]}))
    alone, among_others = copy_first(table[:1], fitted_on=table), copy_first(table)[:1]
    assert pa.table(alone).equals(pa.table(among_others))
    assert pa.table(alone).to_pylist() == [{"price": Decimal("0.10"), "at": dt.time(9, 30)}]
