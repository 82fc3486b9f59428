"""An SPSS, Stata or SAS file, whose declared missing values are holes."""

import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyreadstat

from ..._table.marked import MarkedTable
from ..._text import listing
from .. import limits
from ..arrays import Array, numbers_among, plain_form
from ..options import Dialect
from ..streams import damaged
from ..table_file import Batch, Codebook, Output, Results, TableFile, size_of
from .parser import parse
from .variable import Variable
from .writing import Frame, write_frames

_TITLES = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS transport"}
_LETTERED = re.compile(r"\.[a-zA-Z_]")
_RECORD = 80  # bytes in a SAS transport file
# A few stray codes do not make a labelled question an amount.
_LABELLED_SHARE = 0.95
# A range of missing values is spelt out so that fills can step round it, if it is this short.
_CODES_IN_A_RANGE = 20


class LabelledFile(TableFile):
    def __init__(self, file: IO[bytes], format: str, dialect: Dialect) -> None:
        self.format, self.title, self._file = format, _TITLES[format], file
        self._package = format if format in ("sav", "dta") else "sas"
        self._options: dict[str, Any] = {
            "encoding": dialect.encoding,
            "output_format": "dict",
            "disable_datetime_conversion": True,
        }
        self.n_bytes = size_of(file)
        limits.check_whole(self.n_bytes, 0)
        if format == "xport" and self.n_bytes % _RECORD:
            raise damaged(self.title, "its last record is not whole")
        self._meta = self._parse(metadataonly=True)[1]
        self.own_names, self.n_rows = self._meta.column_names, self._meta.number_rows or 0
        limits.check_columns(len(self.own_names), "The file")

    def _parse(self, **options: Any) -> Any:
        self._file.seek(0)
        if self.format != "xport":
            options["user_missing"] = True
        try:
            return parse(self.format, self._file.read(), self._options | options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                raise ValueError(
                    f"The {self.title} file's text is not in the encoding that it states. "
                    "Name the right one with encoding=."
                ) from None
            locked = ", or it has a password" * (self.format == "sas7bdat")
            raise damaged(self.title, f"{error}{locked}") from None

    def read(self) -> Batch:
        limits.check_whole(self.n_bytes, self.n_rows * len(self.own_names))
        limits.check_packing(8 * self.n_rows * len(self.own_names), self.n_bytes)
        cells, self._meta = self._parse()
        self._variables = {
            own: _variable(own, cells.pop(own), self._meta) for own in self.own_names
        }
        columns, masks, declared = {}, {}, 0
        for own, name in self.names.items():
            variable, hints = self._variables[own], self.spelling.hints(name)
            skipped = variable.holding(self._decoded(own, hints.not_applicable))
            codes = self._decoded(own, [*self.spelling.missing, *hints.missing])
            empty = variable.missing() | variable.holding(codes) | skipped
            if not (variable.is_text or variable.clock(self._package)):
                self._judge_codes(name, variable, variable.values[~empty], codes)
            if variable.is_text or name in self.categorical:  # a condition may look for the code
                empty &= ~skipped | (variable.tags != "")
            columns[name] = variable.read(self._package, empty)
            declared += int((_is_coded(variable) & ~skipped).sum())
            if skipped.any():
                masks[name] = skipped
        table = pa.table(columns)
        self.n_rows = len(table)
        if declared:
            self.notes.append(
                f"Taken as holes: {declared:,} cells that are declared missing (not_applicable= "
                "names a code that is to stay)."
            )
        if self.categorical:
            self.notes.append(f"Labelled codes, read as categories: {listing(self.categorical)}.")
        return Batch(MarkedTable(table, masks), 1 + np.arange(len(table)))

    def _judge_codes(
        self, name: str, variable: Variable, known: np.ndarray, codes: list[str]
    ) -> None:
        """Tell a category from an amount with a labelled code or two, and keep fills off codes."""
        labelled = np.isin(known, [v for v in variable.value_labels if not isinstance(v, str)])
        used, distinct = np.unique(known[labelled]), np.unique(known)
        if 2 * len(used) > len(distinct) and labelled.mean() >= _LABELLED_SHARE:
            self.categorical.append(name)
            return
        for code in used[used == known.max(initial=0)][:1].tolist():
            if code > 2 * np.median(distinct):
                self.notes.append(
                    f"{name!r} is read as an amount, also where it is {code:g} "
                    f"({variable.value_labels[code]!r}). If that marks a hole, add "
                    f"missing_values={name}={code:g}."
                )
        for span in variable.missing_ranges:
            if span["hi"] - span["lo"] < _CODES_IN_A_RANGE:
                codes += map(repr, np.arange(span["lo"], span["hi"] + 0.5).tolist())
        self.missing_codes[name] = [*numbers_among(codes)]

    def _decoded(self, own: str, typed: Iterable[str]) -> list[str]:
        """Codes as they were typed, with each label turned into the code that it stands for."""
        variable = self._variables[own]
        by_label = {
            plain_form(label): f".{code}" if isinstance(code, str) else f"{code:.15g}"
            for code, label in variable.value_labels.items()
        }
        codes = [by_label.get(plain_form(text), "." * variable.is_text + text) for text in typed]
        return [code[variable.is_text :] for code in codes]

    def declaring(self, typed: str) -> list[str]:
        meta, number = self._meta, numbers_among([typed]).get(typed)

        def declares(own: str) -> bool:
            is_text, labels = meta.readstat_variable_types[own] == "string", self._labels(own)
            code = typed if is_text else number
            spans = () if code is None else meta.missing_ranges.get(own, ())
            return (
                (not is_text and bool(_LETTERED.fullmatch(typed)))
                or code in labels
                or plain_form(typed) in map(plain_form, labels.values())
                or any(span["lo"] <= code <= span["hi"] for span in spans)
            )

        return [*filter(declares, self.own_names)]

    def _labels(self, own: str) -> Mapping[Any, str]:
        return self._meta.variable_value_labels.get(own, {})

    def codes(self, name: str, typed: Iterable[str], column: Array) -> list[str]:
        return super().codes(name, self._decoded(self._own(name), typed), column)

    def unmasked(self, name: str, codes: list[str], column: Array) -> list[str]:
        variable = self._variables[self._own(name)]
        for code in codes if not variable.is_text else ():
            if self.format == "xport" and _LETTERED.fullmatch(code):
                raise ValueError(
                    f"In a SAS transport file {code} is read as a plain hole, so it cannot be told "
                    "apart. Save the table as .sas7bdat."
                )
            if not (numbers_among([code]) or _LETTERED.fullmatch(code)):
                labels = listing(variable.value_labels.values()) or "none"
                raise ValueError(f"{code!r} is no code or label of {name!r}. Its labels: {labels}.")
        return super().unmasked(name, codes, column)

    def _own(self, name: str) -> str:
        return next(own for own, presented in self.names.items() if presented == name)

    def codebook(self) -> Codebook:
        meta = self._meta
        labels = meta.column_names_to_labels
        return Codebook(meta.file_label or "", meta.notes, labels, meta.variable_value_labels)

    def losses(self) -> list[str]:
        held = {
            "notes": self.format == "dta" and self._meta.notes,
            "multiple-response sets": self._meta.mr_sets,
        }
        return [what for what, found in held.items() if found]

    def frame(self, filled: MarkedTable) -> Frame:
        """The file's variables with their fills, and any added columns."""
        frame = dict(self._variables)
        for own, name in self.names.items():
            if (rows := filled.filled.get(name)) is not None:
                fills = filled.table[name].take(rows).combine_chunks()
                frame[own] = frame[own].with_fills(self._package, rows, fills)
        added = filled.table.column_names[len(self.names) :]
        return frame | {
            name: Variable.of(self._package, name, filled.table[name]) for name in added
        }

    def write_back(self, results: Results, output: Output) -> None:
        write_frames([self.frame(filled) for _, filled in results], self.codebook(), output)


def _is_coded(variable: Variable) -> np.ndarray:
    plain = variable.values == "" if variable.is_text else np.isnan(variable.values)
    return (variable.missing() & ~plain) | (variable.tags != "")


def _variable(name: str, cells: list[Any], meta: Any) -> Variable:
    stored, tags = meta.readstat_variable_types[name], np.full(len(cells), "", "U1")
    if stored == "string":
        values = np.array([cell or "" for cell in cells], object)
    else:
        if name in meta.missing_user_values:
            tags[:] = [cell if isinstance(cell, str) else "" for cell in cells]
            cells = [None if isinstance(cell, str) else cell for cell in cells]
        values = np.array(cells, float)

    def own(facts: Mapping[str, Any]) -> Any:
        return facts.get(name)

    return Variable(
        values,
        tags,
        is_long=stored.startswith("int"),
        label=own(meta.column_names_to_labels),
        value_labels=own(meta.variable_value_labels) or {},
        missing_ranges=own(meta.missing_ranges) or (),
        display_format=own(meta.original_variable_types),
        display_width=own(meta.variable_display_width),
        measure=own(meta.variable_measure),
    )
