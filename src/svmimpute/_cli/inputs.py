"""Open the command's input under its flags, and write results in the same form."""

import re
import warnings
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import chain
from typing import IO, Any

from .._files import parquet
from .._files.columns import numbers_among
from .._files.delimited import Sheet
from .._files.options import Dialect, Spelling
from .._files.streams import PARQUET_MARK, read_bytes
from .._table import Controls, Schema
from .._table.plain import PlainTable
from . import habits
from .arguments import UsageError, flag
from .flags import ColumnFlags, find_name, split_codes

_DIALECT = [field.name for field in fields(Dialect)]
_ROW = re.compile(r"\brow (\d+) \(counting from 0\)")


def open_input(
    arguments: Namespace, schema: Schema | None = None, saved: Mapping[str, Any] | None = None
) -> "TextInput | ParquetInput":
    """Read the input; with a saved model, in the way that its own file was read."""
    data = read_bytes(arguments.input)
    if data.startswith(PARQUET_MARK):
        return ParquetInput(data, arguments)
    dialect = {name: getattr(arguments, name) for name in _DIALECT}
    dialect = {name: value for name, value in dialect.items() if value is not None}
    if dialect.get("quote") == "none":
        dialect["quote"] = None
    sheet = Sheet.parse(data, Dialect(**dialect))
    del data
    return TextInput(sheet, arguments, schema, saved)


class TextInput:
    """A delimited file."""

    format = "csv"

    def __init__(
        self,
        sheet: Sheet,
        arguments: Namespace,
        schema: Schema | None,
        saved: Mapping[str, Any] | None,
    ) -> None:
        self._rows = sheet.layout.rows
        names = _as_fitted(sheet.layout.names, schema)
        flags = ColumnFlags(arguments, names)
        fitted = habits.recall(schema, saved or {}, names) if schema else Spelling()
        spelling = Spelling(
            missing=tuple(_missing(arguments)) if arguments.missing else fitted.missing,
            decimal=arguments.decimal,
            date_order=arguments.date_order,
            match_case=arguments.match_case or fitted.match_case,
            columns={name: habits.hints(name, flags, fitted) for name in names},
        )
        self._file = sheet.read(spelling, names)
        self.table, self.names = self._file.table, names
        self.notes = self._file.describe()
        for warning in self._file.warnings:
            warnings.warn(warning, stacklevel=1)
        self.habits = habits.remember(spelling, self._file.columns)
        columns = self._file.columns
        # The holes are marked already. The codes also keep fills off them, and stay with a model.
        codes = {
            name: [*numbers_among({*spelling.missing, *hints.missing} - {*hints.not_applicable})]
            for name, hints in spelling.columns.items()
            if columns[name].is_numeric
        }
        self.controls = _controls(
            arguments,
            flags,
            missing_values={name: sorted(own) for name, own in codes.items() if own},
            not_applicable={
                name: columns[name].codes(own, not_applicable=True)
                for name, own in flags.not_applicable.items()
            }
            | {
                name: {other: columns[other].codes(values) for other, values in when.items()}
                for name, when in flags.conditions.items()
            },
        )

    def prefer_tabs(self, output: str) -> None:
        """Text is copied and not rewritten, so say if it will not have the tabs of its name."""
        if (separator := self._rows.text.separator) != "\t":
            message = f"{output} keeps the input's separator, {separator!r}, in spite of its name."
            warnings.warn(message, stacklevel=1)

    def with_lines(self, message: str) -> str:
        """A message of the library, with its rows given as lines of the file."""
        return _ROW.sub(lambda match: f"line {self._rows.line(int(match[1]))}", message)

    def write(self, filled: PlainTable, stream: IO[bytes], format: str) -> None:
        """Write one completed table."""
        if format == "csv":
            self._file.write(filled, stream)
        else:
            parquet.write(self._file.as_values(filled), stream)

    def write_long(self, draws: Sequence[PlainTable], stream: IO[bytes], format: str) -> None:
        """Write the original, and the draws below it."""
        first, own = draws[0], self.table.columns
        tables = chain([PlainTable(first.names, own + first.columns[len(own) :])], draws)
        if format == "csv":
            self._file.write_long(tables, stream)
        else:
            parquet.write(parquet.stack(map(self._file.as_values, tables)), stream)


class ParquetInput:
    """A Parquet file, whose columns come with their types."""

    format = "parquet"

    def __init__(self, data: bytes, arguments: Namespace) -> None:
        for name in (*_DIALECT, "decimal", "date_order", "text", "match_case"):
            if getattr(arguments, name) not in (None, False):
                raise UsageError(f"{flag(name)} is for text files, and the input is Parquet.")
        if getattr(arguments, "model", None) and (arguments.missing or arguments.missing_values):
            raise UsageError(
                "With Parquet, the model's own missing-value codes apply, and no more."
            )
        self.table = parquet.read(data)
        self._separator = ","
        self.notes = [f"Read {self.table.num_rows:,} rows and {self.table.num_columns:,} columns."]
        self.habits: dict[str, Any] = {}
        self.names = self.table.column_names
        flags = ColumnFlags(arguments, self.names)
        for_all = [*flags.missing_values.get(None, ()), *_missing(arguments)]
        self.controls = _controls(
            arguments,
            flags,
            missing_values=flags.missing_values | ({None: for_all} if for_all else {}),
            not_applicable=flags.not_applicable | flags.conditions,
        )

    def prefer_tabs(self, output: str) -> None:
        """Write text with tabs."""
        self._separator = "\t"

    def with_lines(self, message: str) -> str:
        """The message as it is: Parquet has no lines."""
        return message

    def write(self, filled: Any, stream: IO[bytes], format: str) -> None:
        """Write one completed table."""
        if format == "csv":
            parquet.write_text(filled, stream, self._separator)
        else:
            parquet.write(filled, stream)

    def write_long(self, draws: Sequence[Any], stream: IO[bytes], format: str) -> None:
        """Write the original, and the draws below it."""
        long = parquet.stack(chain([parquet.with_holes(draws[0], self.table)], draws))
        self.write(parquet.with_na(long) if format == "csv" else long, stream, format)


def _missing(arguments: Namespace) -> Iterable[str]:
    return (code for text in arguments.missing or () for code in split_codes(text))


def _as_fitted(names: Sequence[str], schema: Schema | None) -> list[str]:
    """The names, in a saved model's spelling where they differ only in case or spaces."""
    renamed = {}
    for column in schema.columns if schema and schema.named else ():
        renamed[find_name(str(column.name), names)] = str(column.name)
    return [renamed.get(name, name) for name in names]


def _controls(arguments: Namespace, flags: ColumnFlags, **codes: Any) -> Controls:
    return Controls(
        columns=flags.columns,
        inputs=flags.inputs or None,
        categorical=flags.categorical or None,
        weights=flags.weights,
        bounds=flags.bounds or None,
        add_indicator=getattr(arguments, "add_indicator", False),
        **{keyword: given or None for keyword, given in codes.items()},
    )
