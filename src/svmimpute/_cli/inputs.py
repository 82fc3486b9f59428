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
from .._files.options import Dialect, Spelling, plain_form
from .._files.streams import PARQUET_MARK, read_bytes
from .._options import Controls
from .._table import Schema
from .._table.plain import Labels, PlainTable
from .._text import count
from . import habits
from .arguments import CONTROLS, UsageError, flag, given
from .flags import ColumnFlags, find_name, split_codes

_DIALECT = [field.name for field in fields(Dialect)]
_ROW = re.compile(r"\brow (\d+) \(counting from 0\)")


def open_input(
    arguments: Namespace, schema: Schema | None = None, saved: Mapping[str, Any] | None = None
) -> "TextInput | ParquetInput":
    """Read the input; with a saved model, in the way that its own file was read."""
    data = read_bytes(arguments.input)
    if data.startswith(PARQUET_MARK):
        return ParquetInput(data, arguments, schema)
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
        separator = self._rows.text.separator
        fitted = habits.recall(schema, saved or {}, names, separator) if schema else Spelling()
        self._spelling = spelling = Spelling(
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
        columns = self._file.columns
        # The holes are marked already. Numbers among the codes also keep fills off them.
        codes = {
            name: [*numbers_among({*spelling.missing, *hints.missing} - {*hints.not_applicable})]
            for name, hints in spelling.columns.items()
            if columns[name].is_numeric
        }
        if arguments.command == "fit":  # so that the model finds these holes in a frame too
            codes |= {
                name: [*{*hints.missing, *columns[name].markers} - {"", *hints.not_applicable}]
                for name, hints in spelling.columns.items()
                if isinstance(columns[name].values, Labels)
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

    def habits(self, schema: Schema) -> dict[str, Any]:
        """What a model that was fitted on this file is to keep of it."""
        separator = self._rows.text.separator
        return habits.remember(schema, self._spelling, separator, self._file.columns)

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

    def __init__(self, data: bytes, arguments: Namespace, schema: Schema | None) -> None:
        for name in (*_DIALECT, "decimal", "date_order", "text", "match_case"):
            if getattr(arguments, name) not in (None, False):
                raise UsageError(f"{flag(name)} is for text files, and the input is Parquet.")
        if getattr(arguments, "model", None) and (arguments.missing or arguments.missing_values):
            raise UsageError(
                "With Parquet, the model's own missing-value codes apply, and no more."
            )
        table = parquet.read(data)
        self._own_names = table.column_names
        self.names = _as_fitted(self._own_names, schema)
        self.table = parquet.renamed(table, self.names)
        self._separator = ","
        self.notes = [
            f"Read {count(table.num_rows, 'row')} and {count(len(self.names), 'column')}."
        ]
        flags = ColumnFlags(arguments, self.names)
        for_all = [*flags.missing_values.get(None, ()), *_missing(arguments)]
        missing = flags.missing_values | ({None: for_all} if for_all else {})
        self.controls = _controls(
            arguments,
            flags,
            missing_values=self._spelt(missing),
            not_applicable=self._spelt(flags.not_applicable)
            | {name: self._spelt(when) for name, when in flags.conditions.items()},
        )

    def _spelt(self, typed: Mapping[Any, list[str]]) -> dict[Any, list[str]]:
        """Codes by column, or under None for all, with each other spelling that the table has."""
        spelt = {}
        for name, codes in typed.items():
            wanted = set(map(plain_form, codes))
            columns = zip(self.names, self.table.columns, strict=True)
            words = (w for own, c in columns if name in (None, own) for w in parquet.words_in(c))
            spelt[name] = [*dict.fromkeys([*codes, *(w for w in words if plain_form(w) in wanted)])]
        return spelt

    def habits(self, schema: Schema) -> dict[str, Any]:
        """Nothing: Parquet holds values, and no spellings."""
        return {}

    def prefer_tabs(self, output: str) -> None:
        """Write text with tabs."""
        self._separator = "\t"

    def with_lines(self, message: str) -> str:
        """The message as it is: Parquet has no lines."""
        return message

    def write(self, filled: Any, stream: IO[bytes], format: str) -> None:
        """Write one completed table."""
        self._write(parquet.renamed(filled, self._own_names), stream, format)

    def write_long(self, draws: Sequence[Any], stream: IO[bytes], format: str) -> None:
        """Write the original, and the draws below it."""
        long = parquet.stack(chain([parquet.with_holes(draws[0], self.table)], draws))
        self._write(parquet.with_na(long) if format == "csv" else long, stream, format)

    def _write(self, table: Any, stream: IO[bytes], format: str) -> None:
        if format == "csv":
            parquet.write_text(table, stream, self._separator)
        else:
            parquet.write(table, stream)


def _missing(arguments: Namespace) -> Iterable[str]:
    return (code for text in arguments.missing or () for code in split_codes(text))


def _as_fitted(names: Sequence[str], schema: Schema | None) -> list[str]:
    """The names, in a saved model's spelling where they differ only in case or spaces."""
    renamed = {}
    for column in schema.columns if schema and schema.named else ():
        renamed[find_name(str(column.name), names)] = str(column.name)
    return [renamed.get(name, name) for name in names]


def _controls(arguments: Namespace, flags: ColumnFlags, **codes: Any) -> Controls:
    """Each typed control as `flags` has read it, or as it is; `codes` are read by the table."""
    typed = {name: getattr(flags, name, text) for name, text in given(arguments, *CONTROLS).items()}
    return Controls.among(typed | {keyword: found or None for keyword, found in codes.items()})
