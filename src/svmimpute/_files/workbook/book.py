"""A whole workbook: opened within limits, and saved with as little lost as the library allows."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.datetime import to_excel
from openpyxl.workbook.properties import CalcProperties

from .. import limits
from ..streams import damaged, open_output
from ..table_file import size_of
from .writing import put

Place = tuple[int, int]
"""A row and a column, from 1."""

# The library takes about ten times a sheet's XML in memory.
BOOK_BYTES = 512 * limits.MIB
_KEPT = re.compile(
    r".*(/|\.rels)|\[Content_Types\]\.xml|docProps/.*|xl/(workbook|styles|sharedStrings|calcChain)"
    r"\.xml|xl/(worksheets|chartsheets|theme|tables|pivot\w+|externalLinks|printerSettings|persons"
    r")/.*|xl/comments.*|xl/drawings/.*"
)
_LOST = {
    "xl/charts/": "the formatting of charts",
    "xl/media/": "pictures, unless Pillow is installed",
    "xl/vba": "macros",
    "xl/slicer": "slicers",
    "xl/timeline": "timelines",
    "xl/threadedComments/": "the threads of comments",
    "xl/ctrlProps/": "form controls",
    "xl/activeX/": "form controls",
    "xl/embeddings/": "embedded objects",
    "xl/connections": "data connections",
    "xl/queryTables/": "data connections",
    "xl/model/": "the data model",
    "xl/metadata": "the spilling of dynamic arrays",
    "xl/richData/": "linked data types",
    "customXml/": "custom XML, such as Power Query's",
}
_SHEET = re.compile(rb"<(?:\w+:)?sheet\s")
_SHAPE = re.compile(rb"<(\w+:)?(sp|cxnSp|grpSp)[ >]")
_FORMULA_CELL = re.compile(r'<c r="([A-Z]+\d+)"([^>]*)>(<f\b[^>]*/>|<f\b[^<]*</f>)<v ?(?:/>|></v>)')


class Book:
    def __init__(self, file: IO[bytes]) -> None:
        self._results: dict[str, dict[str, Any]] = {}
        """By sheet and cell, the value that each formula had when Excel last computed it."""
        with _reading():
            archive = zipfile.ZipFile(file)
        _check_archive(archive.infolist(), size_of(file))
        with _reading(), warnings.catch_warnings(record=True, action="always") as caught:
            self.losses = _losses(archive)
            file = _with_all_drawings(file, archive)
            self._book = openpyxl.load_workbook(file, rich_text=True)
            # The library passes over a sheet whose part is absent.
            if len(self._book.sheetnames) < len(_SHEET.findall(archive.read("xl/workbook.xml"))):
                raise LookupError("a sheet is missing")
            self.sheets = self._book.worksheets
            self._find_results(file)
        said = (str(w.message).partition(" is not supported")[0] for w in caught or ())
        self.losses = [*dict.fromkeys([*self.losses, *(text.rstrip(".") for text in said)])]
        if not self.sheets:
            raise ValueError("The workbook has no sheet of cells that can be read.")

    def _find_results(self, file: IO[bytes]) -> None:
        formulas = [c for sheet in self.sheets for c in sheet._cells.values() if c.data_type == "f"]
        computed = openpyxl.load_workbook(file, data_only=True) if formulas else {}
        for cell in formulas:
            title = cell.parent.title
            self._results.setdefault(title, {})[cell.coordinate] = computed[title][cell.coordinate]

    def values(self, sheet: Any) -> tuple[dict[Place, Any], set[Place]]:
        """The cells that show anything, and those that cannot be written to."""
        results = {(c.row, c.column): c for c in self._results.get(sheet.title, {}).values()}
        # Walking the rows would create every cell up to the last that has a format.
        values = {place: cell.value for place, cell in (sheet._cells | results).items()}
        locked = set(results)
        for merged in sheet.merged_cells.ranges:
            corner = (merged.min_row, merged.min_col)
            locked |= {*merged.cells} - {corner}
            if merged.min_col == merged.max_col:  # one value for several rows
                values |= dict.fromkeys(merged.cells, values.get(corner))
        shown = {p: str(v) if isinstance(v, CellRichText) else v for p, v in values.items()}
        return {place: value for place, value in shown.items() if value is not None}, locked

    def save(self, path: str) -> None:
        """Write the workbook. The library leaves out the results of formulas, so they are put back:
        programs other than Excel read only those."""
        for sheet in self.sheets:
            for cell in sheet._cells.values():
                if isinstance(cell.value, float):
                    put(cell, cell.value)
        self._book.calculation = self._book.calculation or CalcProperties()
        self._book.calculation.fullCalcOnLoad = True
        self._book.save(saved := io.BytesIO())
        results = {sheet.path[1:]: self._results.get(sheet.title) for sheet in self.sheets}
        with (
            zipfile.ZipFile(saved) as old,
            open_output(path) as stream,
            zipfile.ZipFile(whole := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
        ):
            for name in old.namelist():
                part, own = old.read(name), results.get(name)
                new.writestr(name, self._with_results(part.decode(), own) if own else part)
            new.close()
            stream.write(whole.getvalue())

    def _with_results(self, xml: str, results: dict[str, Any]) -> str:
        def restore(match: re.Match[str]) -> str:
            if (cell := results.get(match[1])) is None or (value := cell.value) is None:
                return match[0]
            kind = {"s": "str", "d": "n"}.get(cell.data_type, cell.data_type)
            value = to_excel(value, self._book.epoch) if cell.data_type == "d" else value
            text = escape(str(int(value) if kind == "b" else value))
            return f'<c r="{match[1]}"{match[2]} t="{kind}">{match[3]}<v>{text}</v>'

        return _FORMULA_CELL.sub(restore, xml)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # on bad XML the library fails with any kind of error
        raise damaged("Excel", error) from None


def _check_archive(parts: list[zipfile.ZipInfo], packed: int) -> None:
    """Refuse what is no workbook, or one past the limits."""
    if any(part.flag_bits & 1 for part in parts):
        raise ValueError("The file is protected by a password. Save it without one.")
    if not any(part.filename == "xl/workbook.xml" for part in parts):
        raise ValueError(
            "The file is a zip archive or a workbook other than .xlsx. Unpack the table, or "
            "save it as .xlsx or CSV."
        )
    limits.check_packing(unpacked := sum(part.file_size for part in parts), packed)
    if unpacked > BOOK_BYTES:
        raise ValueError(
            f"The workbook unpacks to more than the limit of {limits.size(BOOK_BYTES)}. "
            "Save the sheet as CSV."
        )


def _with_all_drawings(file: IO[bytes], archive: zipfile.ZipFile) -> IO[bytes]:
    """R's openxlsx links each sheet to a drawing that is not there, and the library needs one."""
    links = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".rels"))
    linked = {f"xl/{name.decode()}" for name in re.findall(rb"drawings/\w+\.xml", links)}
    file.seek(0)
    with zipfile.ZipFile(mended := io.BytesIO(file.read()), "a") as copy:
        for name in linked - {*archive.namelist()}:
            copy.writestr(name, "<wsDr/>")
    return mended


def _losses(archive: zipfile.ZipFile) -> list[str]:
    """What the workbook holds that the library does not keep."""
    names = archive.namelist()
    drawings = (archive.read(n) for n in names if re.fullmatch(r"xl/drawings/\w+\.xml", n))
    shapes = ["shapes and text boxes"] * any(map(_SHAPE.search, drawings))
    lost = (name for name in names if not _KEPT.fullmatch(name))
    return shapes + [next((v for k, v in _LOST.items() if n.startswith(k)), n) for n in lost]
