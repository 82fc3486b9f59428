"""The one place that knows pandas, Polars and Arrow.

Columns are read through narwhals. They are written with each library's own calls, since only
those keep every detail of a type: an index, a dictionary's order, a field's metadata.
"""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np

from .._types import Mask
from .cells import Cells, Fill
from .marked import MarkedTable
from .source import FEW_ROWS, Source, check_unique


def open_frame(table: Any) -> Source | None:
    """The source for a data frame, or None if `table` is not one."""
    if nw.dependencies.is_pandas_dataframe(table):
        return _Pandas(table)
    if nw.dependencies.is_polars_dataframe(table):
        return _Polars(table)
    if nw.dependencies.is_pyarrow_table(table):
        return _Arrow(table)
    return _Marked(table) if isinstance(table, MarkedTable) else None


def renamed(table: Any, names: Sequence[str]) -> Any:
    """A data frame with other column names; anything else as it is."""
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return table
    return frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()


def with_empty_column(table: Any, names: Sequence[str], place: int) -> Any:
    """A data frame under these names, of which it lacked the one at this place."""
    frame = nw.from_native(renamed(table, [*names[:place], *names[place + 1 :]]), eager_only=True)
    return frame.with_columns(nw.lit(np.nan).alias(names[place])).select(names).to_native()


def converted(table: Any, library: str) -> Any:
    """A data frame in "pandas" or "polars", with its types; anything else as it is."""
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame) or library not in ("pandas", "polars"):
        return table
    return frame.to_pandas() if library == "pandas" else frame.to_polars()


def with_numbers(table: Any, names: Sequence[str]) -> Any:
    """A data frame with these boolean columns as 0 and 1; anything else as it is."""
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return table
    return frame.with_columns(nw.col(*names).cast(nw.UInt8)).to_native()


def _read(native: Any) -> Cells:
    series = nw.from_native(native, series_only=True)
    present = ~np.asarray(series.is_null().to_numpy(), bool)
    observed, dtype = series.drop_nulls(), series.dtype
    numeric = dtype.is_float() or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))
    if dtype == nw.Boolean:  # pandas 2.1 gives objects, which show no type if there are none
        cells = Cells.of_array(np.asarray(observed.to_numpy(), bool))
    elif numeric or dtype in (nw.Date, nw.Datetime, nw.Duration):
        cells = Cells.of_array(observed.to_numpy())
    elif dtype in (nw.Categorical, nw.Enum):
        cells = Cells.of_objects(observed.to_list(), "category")
    elif dtype in (nw.Decimal, nw.Time) and not present.any():
        # A label that no cell holds shows the fills what type to take.
        own = native.type if hasattr(native, "type") else native.dtype
        example = dt.time() if dtype == nw.Time else Decimal(0).scaleb(-own.scale)
        return Cells("text", np.zeros(len(present), np.intp), ~present, (example,))
    elif dtype == nw.String or (present.any() and not dtype.is_nested()):
        cells = Cells.of_objects(observed.to_list())
    else:
        return Cells("other", np.zeros(len(present)), ~present)
    return cells.spread(present)


class _Pandas:
    named = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._pd = nw.dependencies.get_pandas()
        self.names = check_unique(frame.columns.tolist())
        self.n_rows = len(frame)

    def read(self, position: int) -> Cells:
        array = self._array(position)
        dtype = array.dtype
        if isinstance(dtype, self._pd.CategoricalDtype):
            codes = array.codes
            return Cells("category", codes, codes < 0, tuple(dtype.categories), dtype.ordered)
        if isinstance(dtype, np.dtype | self._pd.SparseDtype):
            return Cells.of_array(np.asarray(array))
        if isinstance(dtype, self._pd.ArrowDtype):
            return _Arrow.read_column(array.__arrow_array__())
        if isinstance(dtype, self._pd.StringDtype):
            if self.n_rows <= FEW_ROWS:
                items = np.array(self._objects(position), object)
                present = ~self._pd.isna(items)
            else:
                items, present = array.to_numpy(object, na_value=None), ~array.isna()
            return Cells.of_objects(items[present].tolist()).spread(present)
        return _read(self._pd.Series(array))

    def as_objects(self) -> list[list[Any]] | None:
        return [self._objects(position) for position in range(len(self.names))]

    def _objects(self, position: int) -> list[Any]:
        array = self._array(position)
        if isinstance(array.dtype, self._pd.StringDtype) and array.dtype.storage != "python":
            return list(array.__arrow_array__().to_pylist())
        return list(array.tolist()) if array.dtype.kind in "fiuO" else [None]

    def _array(self, position: int) -> Any:
        """A column without its index. Making a Series of each would be most of one row's time."""
        if hasattr(self._frame, "_get_column_array"):
            return self._frame._get_column_array(position)
        column = self._frame.iloc[:, position]
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> Any:
        pd, frame = self._pd, self._frame
        whole = list(keep) == list(range(frame.shape[1]))
        filled = (frame if whole else frame.iloc[:, keep]).copy()
        for place, position in enumerate(keep):
            if position in fills:
                column = self._write(self._array(position), fills[position])
                if column.dtype.type is np.object_:  # or pandas would infer another type
                    column = pd.Series(column, frame.index, object)
                filled.isetitem(place, column)
        if flags:
            padding = ("",) * (frame.columns.nlevels - 1)
            marks = {(name, *padding) if padding else name: flags[name] for name in flags}
            filled = pd.concat([filled, pd.DataFrame(marks, index=frame.index)], axis=1)
            filled.columns.names, filled.attrs = frame.columns.names, frame.attrs
        return filled

    def _write(self, array: Any, fill: Fill) -> Any:
        pd, dtype, values = self._pd, array.dtype, fill.values
        if fill.fresh:
            return pd.Series(values, index=fill.rows).reindex(pd.RangeIndex(self.n_rows)).array
        if isinstance(dtype, pd.ArrowDtype):
            written = _Arrow.write_column(array.__arrow_array__(), fill)
            return pd.arrays.ArrowExtensionArray(written)
        if isinstance(dtype, pd.SparseDtype):
            return pd.arrays.SparseArray(self._write(array.to_dense(), fill), dtype=dtype)
        if isinstance(dtype, pd.StringDtype) and len(fill.rows) == self.n_rows:
            return type(array)._from_sequence(values, dtype=dtype)  # Arrow is slow to set items
        array = array.copy()
        if isinstance(dtype, pd.CategoricalDtype):
            categories = fill.categories(dtype.categories)
            if len(categories) > len(dtype.categories):
                array = array.set_categories(categories).copy()
        elif isinstance(dtype, pd.DatetimeTZDtype):
            values = pd.DatetimeIndex(values, tz="UTC").tz_convert(dtype.tz)
        array[fill.rows] = values
        return array


class _Polars:
    named = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._pl = nw.dependencies.get_polars()
        self.names = check_unique(frame.columns)
        self.n_rows = frame.height

    def read(self, position: int) -> Cells:
        column = self._frame.to_series(position)
        if column.dtype != self._pl.Enum:
            return _read(column)
        codes, empty = column.to_physical().fill_null(0).to_numpy(), column.is_null().to_numpy()
        return Cells("category", codes, empty, tuple(column.dtype.categories), ordered=True)

    def as_objects(self) -> list[list[Any]] | None:
        # Python has no object for some dates, and only text and numbers have a shortcut.
        columns, text = self._frame.get_columns(), self._pl.String
        return [c.to_list() if c.dtype.is_numeric() or c.dtype == text else [None] for c in columns]

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> Any:
        columns = self._frame.get_columns()
        filled = [self._write(columns[j], fills[j]) if j in fills else columns[j] for j in keep]
        return self._pl.DataFrame([*filled, *(self._pl.Series(*flag) for flag in flags.items())])

    def _write(self, column: Any, fill: Fill) -> Any:
        pl, values, dtype = self._pl, fill.values, column.dtype
        new = pl.Series(values.tolist() if values.dtype == object else values)
        if fill.fresh:
            column, dtype = pl.Series(column.name, [None] * self.n_rows, new.dtype), new.dtype
        elif dtype in (pl.Enum, pl.Categorical):
            column = column.cast(pl.String)
            dtype = pl.Enum(fill.categories(dtype.categories)) if dtype == pl.Enum else dtype
        elif dtype == pl.Datetime and dtype.time_zone:
            new = new.dt.replace_time_zone("UTC").dt.convert_time_zone(dtype.time_zone)
        joined = pl.concat([column, new.cast(column.dtype)])
        return joined.gather(_picks(self.n_rows, fill)).cast(dtype)


class _Arrow:
    named = True

    def __init__(self, table: Any) -> None:
        self._table = table
        self.names = check_unique(table.column_names)
        self.n_rows = table.num_rows

    def read(self, position: int) -> Cells:
        return self.read_column(self._table.column(position))

    def as_objects(self) -> list[list[Any]] | None:
        is_a = nw.dependencies.get_pyarrow().types
        plain = (is_a.is_float64, is_a.is_integer, is_a.is_string, is_a.is_large_string)
        columns = self._table.columns
        return [c.to_pylist() if any(test(c.type) for test in plain) else [None] for c in columns]

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> Any:
        table = self._table.select(keep)
        for place, position in enumerate(keep):
            if position in fills:
                column = self.write_column(table.column(place), fills[position])
                table = table.set_column(place, table.field(place).with_type(column.type), column)
        for name, flag in flags.items():
            table = table.append_column(name, [flag])
        return table

    @staticmethod
    def read_column(column: Any) -> Cells:
        pa = nw.dependencies.get_pyarrow()
        if isinstance(column.type, pa.BaseExtensionType) or pa.types.is_nested(column.type):
            return Cells("other", np.zeros(len(column)), np.array(column.is_null(), bool))
        column = column.cast(_Arrow._workable(column.type))
        if column.type in (pa.string(), pa.large_string()) and column.null_count < len(column):
            coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
            codes, empty = np.array(coded.indices.fill_null(0), np.intp), np.array(coded.is_null())
            return Cells("text", codes, empty, tuple(coded.dictionary.to_pylist()))
        if not pa.types.is_dictionary(column.type):
            return _read(column)
        whole = column.combine_chunks()
        labels = tuple(whole.dictionary.to_pylist())
        codes = whole.indices.fill_null(0).to_numpy()
        cells = Cells.of_objects(labels, "category")
        empty = whole.is_null().to_numpy(zero_copy_only=False)
        if labels:  # a dictionary may itself hold nulls and repeats
            codes, empty = cells.values[codes], empty | cells.empty[codes]
        return replace(cells, values=codes, empty=empty, ordered=column.type.ordered)

    @staticmethod
    def write_column(column: Any, fill: Fill) -> Any:
        pa, type_ = nw.dependencies.get_pyarrow(), column.type
        if (workable := _Arrow._workable(type_)) != type_ and not fill.fresh:
            return _Arrow.write_column(column.cast(workable), fill).cast(type_)
        if fill.fresh:
            new = pa.array(fill.values)
            column = pa.chunked_array([pa.nulls(len(column), new.type)])
        elif pa.types.is_dictionary(type_):
            return _Arrow._write_dictionary(column.combine_chunks(), fill)
        else:
            new = pa.array(fill.values).cast(type_)
        return pa.chunked_array([*column.chunks, new]).take(_picks(len(column), fill))

    @staticmethod
    def _workable(type_: Any) -> Any:
        """Arrow cannot yet filter or take from views, and computes little on half floats."""
        pa = nw.dependencies.get_pyarrow()
        wider = {
            pa.string_view(): pa.large_string(),
            pa.binary_view(): pa.large_binary(),
            pa.float16(): pa.float32(),
        }
        return next((wide for narrow, wide in wider.items() if narrow == type_), type_)

    @staticmethod
    def _write_dictionary(column: Any, fill: Fill) -> Any:
        pa, type_ = nw.dependencies.get_pyarrow(), column.type
        old = column.dictionary.to_pylist()
        labels = fill.categories(old)
        index = {label: code for code, label in enumerate(labels)}
        moved = pa.array([index[label] for label in old], type_.index_type).take(column.indices)
        new = pa.array([index[label] for label in fill.values.tolist()], type_.index_type)
        codes = pa.concat_arrays([moved, new]).take(_picks(len(column), fill))
        dictionary = pa.array(labels, type_.value_type)
        return pa.chunked_array(
            [pa.DictionaryArray.from_arrays(codes, dictionary, ordered=type_.ordered)]
        )


class _Marked(_Arrow):
    def __init__(self, marked: MarkedTable) -> None:
        super().__init__(marked.table)
        self._masks = marked.not_applicable

    def read(self, position: int) -> Cells:
        masked = self._masks.get(str(self.names[position]), False)
        return replace(super().read(position), not_applicable=masked)

    def as_objects(self) -> None:
        return None

    def rebuild(
        self, keep: Sequence[int], fills: Mapping[int, Fill], flags: Mapping[str, Mask]
    ) -> MarkedTable:
        filled = {str(self.names[j]): fill.rows for j, fill in fills.items()}
        return MarkedTable(super().rebuild(keep, fills, flags), self._masks, filled)


def _picks(n_rows: int, fill: Fill) -> np.ndarray:
    """Where each cell of the filled column lies in the old column followed by the fills."""
    picks = np.arange(n_rows)
    picks[fill.rows] = n_rows + np.arange(len(fill.rows))
    return picks
