"""What every format offers: a table to read whole or in batches, and fills to write back."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
import pyarrow as pa

from .._table.marked import MarkedTable
from .._text import count
from .arrays import Array, Table, numbers_among, plain_form
from .options import Spelling


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a file."""

    rows: MarkedTable
    """Their values, with a null in each hole."""
    places: np.ndarray
    """For each row, its number in the file, as the user would look it up."""
    stored: Any = None
    """What the format needs to write these rows back."""


Results = Iterable[tuple[Batch, MarkedTable]]
"""All the batches of a file, in order, each with its filled table."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows as they are stored, for sampling: text has no types yet."""

    cells: Table
    places: np.ndarray


@dataclass(frozen=True)
class Output:
    """Where a table goes, and in what form."""

    path: str
    format: str
    separator: str | None = None
    """For text; None keeps the input's."""
    highlight: bool = False


@dataclass(frozen=True)
class Codebook:
    """What SPSS, Stata and SAS keep about a table and, by name, about its columns."""

    label: str = ""
    notes: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)


class TableFile(ABC):
    """An open file that holds one table. Its names are known before any cell is given a type."""

    format: str
    title: str
    """The format, or how this file was found to be written, for the user."""
    own_names: Sequence[str]
    n_rows: int
    """For text, an upper bound until the file has been read."""
    n_bytes = 0
    """Unpacked, and roughly."""
    streams = False
    """Whether it can be read in batches."""
    row_word = "row"
    row_labels: Sequence[str] = ()
    """Columns that only name the rows, such as a stored pandas index."""

    def prepare(self, names: Mapping[str, str], spelling: Spelling) -> None:
        """Say which columns are to be read, under which names and how. Others are carried along."""
        self.names = dict(names)
        self.spelling = spelling
        self.notes: list[str] = []
        """Each choice made in reading that the user may want to overrule."""
        self.warnings: list[str] = []
        self.categorical: list[str] = []
        """Columns of numbers that the file declares to be codes."""
        self.missing_codes: dict[str | None, list[str]] = {}
        """Codes that mark holes, which the table may still hold and no fill may take."""

    @abstractmethod
    def read(self) -> Batch:
        """The whole table."""

    @abstractmethod
    def write_back(self, results: Results, output: Output) -> None:
        """Write this file again with its fills, and everything else as it was."""

    def parts(self) -> Iterator[Part]:
        """The whole table, a little at a time, if it `streams`."""
        raise NotImplementedError

    def strata(self, name: str, cells: Array) -> list[tuple[Array, bool]]:
        """What a sample must cover in a column of a part; True marks keys that are levels."""
        raise NotImplementedError

    def read_sample(self, sample: Part) -> Batch:
        """Rows out of the `parts`. They settle how the `batches` are read."""
        raise NotImplementedError

    def batches(self) -> Iterator[Batch]:
        """The whole table, a little at a time, if it `streams`."""
        raise NotImplementedError

    def declaring(self, typed: str) -> list[str]:
        """The columns for which the file itself declares or labels this code."""
        return []

    def codes(self, name: str, typed: Iterable[str], column: Array) -> list[str]:
        """Values as they were typed, with each other spelling that the column has."""
        typed, kind = list(typed), column.type
        is_text = pa.types.is_dictionary(kind) or kind in (pa.string(), pa.large_string())
        wanted = {plain_form(text, self.spelling.match_case) for text in typed}
        words = column.unique().to_pylist() if is_text and typed else ()
        own = (w for w in words if w and plain_form(str(w), self.spelling.match_case) in wanted)
        return [*dict.fromkeys([*typed, *map(str, own)])]

    def unmasked(self, name: str, codes: list[str], column: Array) -> list[str]:
        """Of the codes for cells that are not applicable, those that the controls are to know.

        The cells are masked already. A saved model can find the codes that the column's type holds.
        """
        if pa.types.is_string(column.type):
            return codes
        return [] if pa.types.is_temporal(column.type) else [*numbers_among(codes)]

    def values(self, batch: Batch, filled: MarkedTable) -> Table:
        """A filled table under the file's own names, for another format."""
        own = {name: own for own, name in self.names.items()}
        return filled.table.rename_columns([own.get(n, n) for n in filled.table.column_names])

    def codebook(self) -> Codebook:
        """What the file says about its columns, for another format that can hold it."""
        return Codebook()

    def losses(self) -> list[str]:
        """What `write_back` cannot keep."""
        return []

    def describe(self) -> list[str]:
        """What was read, and how."""
        size = f"{count(self.n_rows, 'row')} and {count(len(self.names), 'column')}"
        return [f"Read {size} ({self.title}).", *self.notes]


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, 2)
    file.seek(0)
    return size
