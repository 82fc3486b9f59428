"""The formats: which one a file has, and which one an output's name asks for."""

import importlib.util
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .options import Dialect
from .streams import open_input
from .table_file import TableFile


@dataclass(frozen=True)
class Format:
    title: str
    start: bytes
    """How such a file begins, as a pattern."""
    suffixes: tuple[str, ...] = ()
    """The names under which it is written; none if it is only read."""
    libraries: tuple[str, ...] = ()


_READSTAT = ("pyreadstat", "pandas")  # the first writes only from a data frame
FORMATS = {
    "parquet": Format("Parquet", rb"PAR1", (".parquet", ".pq")),
    "feather": Format("Feather", rb"ARROW1", (".feather", ".arrow")),
    "xlsx": Format("Excel", rb"PK\x03\x04", (".xlsx",), ("openpyxl",)),
    "sav": Format("SPSS", rb"\$FL[23]", (".sav", ".zsav"), _READSTAT),
    "dta": Format("Stata", rb"<stata_dta>|[h-s][\x01\x02]\x01", (".dta",), _READSTAT),
    "sas7bdat": Format("SAS", rb"\0{12}\xc2\xea\x81\x60", (), _READSTAT),
    "xport": Format("SAS", rb"HEADER RECORD\*{7}LIB", (), _READSTAT),
    "csv": Format("text", rb"", (".csv", ".tsv", ".tab", ".txt")),
}
_LOCKED = "protected by a password. Save it without one"
_REFUSED = {
    rb"PARE|.{8}ENCRYPTED": _LOCKED,
    rb"\xd0\xcf\x11\xe0": "an .xls workbook, or one that is protected by a password. Save it as "
    ".xlsx without one",
    rb"FEA1": "in Feather's first version. Save it again with a current library",
    rb"\xff{4}.{0,2}\0\0": "an Arrow stream. Save the table as Feather or Parquet",
    rb"\xfd7zXZ\0": "packed with xz. Unpack it",
    rb"BZh\d1AY": "packed with bzip2. Unpack it",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it",
    rb"RDX\d\n|X\n\0\0\0": "R's own. Save the table as CSV or Parquet",
    rb"SQLite format 3\0": "an SQLite database. Export the table as CSV",
    rb"%PDF-": "a PDF document. Get the table as CSV",
}


def require(format: str) -> None:
    """Say what to install, if a format's libraries are not there."""
    title, needed = FORMATS[format].title, FORMATS[format].libraries
    if lacking := " ".join(name for name in needed if not importlib.util.find_spec(name)):
        raise ImportError(f"{title} files need more libraries. Install them: pip install {lacking}")


def format_named(path: str) -> str | None:
    """The format that a file's name asks for."""
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def open_file(path: str, dialect: Dialect, stack: ExitStack) -> TableFile:
    """Open a table by what the file holds, whatever its name. It stays open as long as `stack`."""
    if os.path.isdir(path):
        from .parquet import ParquetFile

        return ParquetFile(Path(path))
    file = open_input(path, stack)
    start = file.read(64)
    for pattern, what in _REFUSED.items():
        if re.match(pattern, start, re.DOTALL):
            is_locked = "EncryptedPackage".encode("utf-16-le") in start + file.read(2**20)
            raise ValueError(f"The file is {_LOCKED if is_locked else what}.")
    require(name := next(name for name, f in FORMATS.items() if re.match(f.start, start)))
    # Each is imported only when it is needed, as its library may be slow to load or absent.
    if name == "csv":
        from .text.delimited import DelimitedFile

        return DelimitedFile(file, dialect)
    if name == "parquet":
        from .parquet import ParquetFile

        return ParquetFile(file)
    if name == "feather":
        from .feather import FeatherFile

        return FeatherFile(file)
    if name == "xlsx":
        from .workbook.sheet import WorkbookFile

        return WorkbookFile(file, dialect)
    from .labelled.reading import LabelledFile

    return LabelledFile(file, name, dialect)
