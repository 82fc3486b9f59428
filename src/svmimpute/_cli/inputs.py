"""Open the command's input under its flags, and turn the flags into controls for its table."""

import warnings
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields
from typing import Any

from .._files.arrow_files import ArrowFile
from .._files.formats import FORMATS, open_file
from .._files.options import MISSING, Dialect, Spelling
from .._files.table_file import Batch, TableFile
from .._files.text.spelt import SpeltFile
from .._options import Controls
from .._report import Summary
from .._table import Schema
from .._table.reading import located
from . import spellings
from .arguments import CONTROLS, UsageError, flag, given
from .flags import ColumnFlags, find_name, split_codes

_SPELT = ["csv", "xlsx"]
# The formats to which each reading flag applies.
_APPLIES = {
    "encoding": ["csv", "sav", "dta", "sas7bdat", "xport"],
    "sheet": ["xlsx"],
    **dict.fromkeys(["separator", "quote"], ("csv",)),
    **dict.fromkeys(
        ["header_line", "skip_lines", "ragged_rows", "empty_rows", "total_row"], _SPELT
    ),
    **dict.fromkeys(["decimal", "date_order", "text", "match_case"], _SPELT),
}


class Input:
    """The open file; with a saved model, to be read in the way that its own file was."""

    def __init__(
        self,
        arguments: Namespace,
        stack: ExitStack,
        schema: Schema | None = None,
        saved: Mapping[str, Any] | None = None,
    ) -> None:
        self._arguments = arguments
        dialect = given(arguments, *(field.name for field in fields(Dialect)))
        if dialect.get("quote") == "none":
            dialect["quote"] = None
        self.file = file = open_file(arguments.input, Dialect(**dialect), stack)
        _check_flags(arguments, file)
        names = dict(zip(file.own_names, _as_fitted(file.own_names, schema), strict=True))
        self.flags = ColumnFlags(arguments, [*names.values()])
        for code in self.flags.not_applicable.pop(None, ()):
            if not (declaring := file.declaring(code)):
                raise UsageError(
                    f"--not-applicable needs a column and '=' in {code!r}, unless an SPSS, Stata "
                    "or SAS file declares that code."
                )
            for name in {names[own] for own in declaring} - self.flags.conditions.keys():
                self.flags.not_applicable.setdefault(name, []).append(code)
        fitted_units = schema and (schema.groups or schema.time is not None)
        self.has_units = bool(self.flags.groups or self.flags.time or fitted_units)
        """Whether a row's fills hang on other rows."""
        wanted = {*self.flags.named, *(str(c.name) for c in (schema.columns if schema else ()))}
        names = {own: n for own, n in names.items() if own not in file.row_labels or n in wanted}
        file.prepare(names, self._spelling([*names.values()], schema, saved or {}))

    def _spelling(
        self, names: list[str], schema: Schema | None, saved: Mapping[str, Any]
    ) -> Spelling:
        arguments, file = self._arguments, self.file
        typed = tuple(code for text in arguments.missing or () for code in split_codes(text))
        fitted = Spelling()
        if schema and not isinstance(file, ArrowFile):
            fitted = spellings.recall(schema, saved, names, getattr(file, "separator", ""))
        for_all = tuple(self.flags.missing_values.get(None, ()))
        if isinstance(file, SpeltFile):
            missing = typed if arguments.missing else fitted.missing
        else:  # typed columns have no markers but those that the user gives
            own = (code for code in fitted.missing if code not in MISSING)
            missing, for_all = (*own, *typed, *for_all), ()
        return Spelling(
            missing=missing,
            decimal=arguments.decimal,
            date_order=arguments.date_order,
            match_case=arguments.match_case or fitted.match_case,
            columns={name: spellings.hints(name, self.flags, fitted, for_all) for name in names},
        )

    def tell(self) -> list[str]:
        """Give the warnings about what was read, and return the notes."""
        for warning in self.file.warnings:
            warnings.warn(warning, stacklevel=1)
        return self.file.describe()

    def controls(self, batch: Batch) -> Controls:
        """Each typed control as `flags` has read it, or as it is; codes as the table holds them."""
        file, flags, table = self.file, self.flags, batch.rows.table
        controls = {
            name: getattr(flags, name, text)
            for name, text in given(self._arguments, *CONTROLS).items()
        }

        def held(name: str, typed: Iterable[str]) -> list[str]:
            return file.codes(name, typed, table[name])

        not_applicable: dict[str, Any] = {
            name: codes
            for name, typed in flags.not_applicable.items()
            if (codes := file.unmasked(name, held(name, typed), table[name]))
        }
        for name, when in flags.conditions.items():
            not_applicable[name] = {other: held(other, typed) for other, typed in when.items()}
        declared = [name for name in file.categorical if name not in flags.bounds]
        found = {
            "categorical": [*dict.fromkeys([*flags.categorical, *declared])],
            "missing_values": {name: codes for name, codes in file.missing_codes.items() if codes},
            "not_applicable": not_applicable,
            "rules": flags.rules,
        }
        return Controls.among(controls | {keyword: own or None for keyword, own in found.items()})

    def located(self, error: Exception | str, batch: Batch) -> ValueError:
        """An error or a warning of the library, with its rows as the user would look them up."""
        return located(error, lambda row: f"{self.file.row_word} {batch.places[row]}")

    def placed(self, summary: Summary, batch: Batch) -> Summary:
        """The same for the rows that a report names."""
        return summary.placed(batch.places, self.file.row_word)


def _check_flags(arguments: Namespace, file: TableFile) -> None:
    for name, formats in _APPLIES.items():
        if getattr(arguments, name) not in (None, False) and file.format not in formats:
            kinds = " or ".join(dict.fromkeys(FORMATS[format].title for format in formats))
            title = FORMATS[file.format].title
            raise UsageError(f"{flag(name)} is for {kinds} files, and the input is {title}.")
    has_codes = arguments.missing or arguments.missing_values
    if isinstance(file, ArrowFile) and getattr(arguments, "model", None) and has_codes:
        raise UsageError(
            f"With {file.title}, the model's own missing-value codes apply, and no more."
        )


def _as_fitted(names: Sequence[str], schema: Schema | None) -> list[str]:
    """The names, in a saved model's spelling where they differ only in case or spaces."""
    renamed = {}
    for column in schema.columns if schema and schema.named else ():
        renamed[find_name(str(column.name), names)] = str(column.name)
    return [renamed.get(name, name) for name in names]
