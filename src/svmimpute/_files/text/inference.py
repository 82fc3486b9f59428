"""Decide what each column of a text holds: its holes, its type and its style."""

import shlex
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Indices, Mask
from ..arrays import Array, bytes_of, mask, numbers_among, plain_form, plain_forms, strings
from ..options import Dialect, Spelling
from .dates import Dates, DateStyle, iso_style
from .labels import LabelStyle, read_labels
from .numbers import Numbers, NumberStyle
from .records import contents
from .shapes import shapes_of, zeroed

_FEW_LEVELS = 12
_CELLS_TO_SKIM, _MANY_PATTERNS = 4000, 1000  # numbers and dates have a few hundred at most
_EXACT_INTEGERS = 2**53
_CELLS_TO_COMPARE = 200
Style = NumberStyle | DateStyle | LabelStyle


@dataclass(frozen=True, eq=False)
class TextColumn:
    values: Array
    style: Style
    quoted: bool
    not_applicable: Mask
    markers: Counter[str]
    """How its holes are written."""
    notes: list[str]
    date_order: str | None


def read_columns(
    fields: Iterable[tuple[str, Array]], lines: Indices, dialect: Dialect, spelling: Spelling
) -> dict[str, TextColumn]:
    """Read every column. Those that do not show their decimal mark go by a model, or the others."""
    columns: dict[str, Any] = {}
    votes, as_fitted, waiting = Counter[str](), True, []
    for name, own_fields in fields:
        scan, columns[name] = _Scan(name, own_fields, lines, dialect, spelling), None
        own = scan.numbers.votes
        told = scan.hints.certain_decimal or spelling.decimal
        usual = scan.usual_numbers
        if not (told or own) and any([*scan.numbers.scales.values(), usual.decimals, usual.group]):
            waiting.append(scan)
            continue
        columns[name] = scan.read(mark := told or max(".,", key=own.__getitem__))
        if own and isinstance(columns[name].style, NumberStyle) and not scan.hints.is_copied:
            votes += own
            as_fitted &= mark == scan.hints.decimal
    shown = next(iter(votes)) if len(votes) == 1 else None
    for scan in waiting:
        fitted = scan.hints.decimal
        if fitted and not as_fitted and shown != fitted:
            scan.refuse_doubtful()
        columns[scan.name] = scan.read((as_fitted and fitted) or shown)
    return columns


class _Scan:
    """A column's cells, sorted into holes, numbers, dates and the rest."""

    def __init__(
        self, name: str, fields: Array, lines: Indices, dialect: Dialect, spelling: Spelling
    ) -> None:
        self.name, self.lines, self.separator = name, lines, dialect.separator
        self.cells, self.quoted = contents(fields, dialect, lines)
        self.spelling, self.hints, self.notes = spelling, spelling.hints(name), list[str]()
        self.not_applicable = self._holding(self.hints.not_applicable)
        self.markers = ("", *spelling.missing, *self.hints.missing)
        self.observed = ~(self._holding(self.markers) | self.not_applicable)
        rows = np.flatnonzero(self.observed)
        some = self.cells.take(rows[:: 1 + len(lines) // _CELLS_TO_SKIM])
        is_free = self.hints.kind is None and len(zeroed(some).unique()) > _MANY_PATTERNS
        self.is_text = is_free or self.hints.kind == "text"
        self.shapes = [] if self.is_text else shapes_of(self.cells, rows)
        self.numbers = Numbers(self.shapes, len(lines))
        style = self.hints.style
        self.usual_numbers = style if isinstance(style, NumberStyle) else NumberStyle()

    def refuse_doubtful(self) -> None:
        """Stop at a cell such as 1.234, if reading it as thousands would change the fills."""
        scales, scale_matters = self.numbers.scales, self.hints.kind is not None
        if len({*scales.values(), *[0] * scale_matters}) > 1:
            row = min(shape.rows[0] for shape, scale in scales.items() if scale)
            raise ValueError(
                f"{self._cell(row)}, where the sign may mark decimals or thousands. "
                "Give the decimal mark: decimal='.' or decimal=','"
            )

    def read(self, mark: str | None) -> TextColumn:
        if not self.hints.is_copied:
            return self._read(mark)
        try:
            return replace(self._read(mark), notes=[])
        except ValueError:
            return replace(self._as_labels(), notes=[])

    def _read(self, mark: str | None) -> TextColumn:
        kind = self.hints.kind
        if self.is_text:
            return self._as_labels()
        if kind not in ("datetime", "duration") and (column := self._as_numbers(mark)):
            return column
        if kind in (None, "datetime", "duration") and (column := self._as_dates()):
            return column
        return self._as_labels()

    def _holding(self, codes: tuple[str, ...]) -> Mask:
        if not codes:
            return np.zeros(len(self.cells), bool)
        # Only a cell that starts as a code does, or with no ASCII sign, needs a closer look.
        (signs, edges), starts = bytes_of(self.cells), "".join(plain_form(c)[:1] for c in codes)
        alike = np.isin(np.arange(256), [*(starts + starts.upper()).encode(), *range(128, 256)])
        found = alike[np.append(signs, np.uint8())[edges[:-1]]] | (np.diff(edges) == 0)
        coded, exact = self.cells.filter(found).dictionary_encode(), self.spelling.match_case
        forms = (plain_forms(texts, exact) for texts in (coded.dictionary, strings(codes)))
        found[found] = mask(pc.is_in(*forms).take(coded.indices))
        return found

    def _as_numbers(self, known_mark: str | None) -> TextColumn | None:
        has_point, has_comma = (any(sign in s.pattern for s in self.shapes) for sign in ".,")
        mark = known_mark or ("," if self.separator == ";" and not has_point else ".")
        values, kind = self.numbers.values(mark), self.hints.kind
        if kind == "category" and not (np.abs(values[self.observed]) < _EXACT_INTEGERS).all():
            return None
        if (kind is None and self._are_dates(values)) or not self._is_mostly(values, "numbers"):
            return None
        # Where nothing shows the decimal mark, only a comma-separated file has a firm custom.
        if known_mark is None and self.separator != ",":
            self.refuse_doubtful()
        if known_mark is None and (has_comma or (has_point and self.separator != ",")):
            self.notes.append(
                f"{self.name!r} is read with {mark!r} as its decimal mark (decimal= changes that)."
            )
        for row in np.flatnonzero(np.isinf(values) & self.observed)[:1]:
            raise ValueError(f"{self._cell(row)}, which is too large for a number. Mend the cell.")
        self.not_applicable |= np.isin(values, [*numbers_among(self.hints.not_applicable).values()])
        self.observed &= ~self.not_applicable
        self.observed &= ~np.isin(values, [*numbers_among(self.markers).values()])
        # The numbers that a model may fill a category with.
        levels = [*numbers_among(self.hints.levels if kind == "category" else ()).values()]
        style = self.usual_numbers
        if not (style.mark == mark and self._is_as_fitted(style, values)):
            style = self.numbers.style(mark, values, self.observed, style)
        finer = {abs(level) for level in levels if round(level, style.decimals) != level}
        style = replace(style, finer=style.finer | finer)
        if kind == "category" and not (levels or self._writes_alike(style, values, 1)):
            return None  # as 1.1 beside 1.10, or 01 beside 1
        if style.width and kind is None:
            self.notes.append(
                f"{self.name!r} has leading zeros and is read as a quantity. If it holds codes, "
                f"add categorical={shlex.quote(self.name)}."
            )
        known = np.abs(np.append(values[self.observed], levels))
        if (known == np.rint(known)).all() and kind != "number" and (len(known) or kind):
            if (known < _EXACT_INTEGERS).all():
                values = np.where(self.observed, values, 0).astype(np.int64)
            elif not (has_point or has_comma):
                with suppress(pa.ArrowInvalid):  # past 64 bits
                    values = self.numbers.values(mark, np.int64)
        return self._column(pa.array(values, mask=~self.observed), style)

    def _are_dates(self, values: np.ndarray) -> bool:
        """Whether the numbers are dates such as 20230417, as under 4% of others would seem."""
        figures = values[self.observed]
        years = figures / np.where(figures < 1e8, 1e4, 1e10)
        in_range = (years >= 1850) & (years < 2150)
        if in_range.sum() <= 0.5 * len(figures) or len(np.unique(figures[in_range])) < 3:
            return False
        dates = Dates(self.shapes, len(values), "datetime").values("ymd")[self.observed]
        if are_dates := bool((~np.isnan(dates[in_range])).mean() > 0.9):
            self.notes.append(f"{self.name!r} is read as dates, written year, month and day.")
        return are_dates

    def _is_as_fitted(self, style: Style, values: np.ndarray) -> bool:
        """Whether this is a model's style, and it writes the observed cells as they stand."""
        step = 1 + self.observed.sum() // _CELLS_TO_COMPARE
        is_fitted = style is self.hints.style
        return is_fitted and (self.hints.is_settled or self._writes_alike(style, values, step))

    def _writes_alike(self, style: Style, values: np.ndarray, step: int) -> bool:
        rows = np.flatnonzero(self.observed)[::step]
        return style.write(values[rows]).equals(self.cells.take(rows))

    def _as_dates(self) -> TextColumn | None:
        dates, told = Dates(self.shapes, len(self.cells), self.hints.kind), self.spelling.date_order
        orders = [told] if told else dates.orders()
        if self.hints.date_order in orders:
            orders = [self.hints.date_order]
        order, usual = [*orders, "dmy"][0], self.hints.style
        if not isinstance(usual, DateStyle):
            usual = iso_style(dates.has_date)
        elif self.hints.date_order and told not in (None, self.hints.date_order):
            usual = iso_style(dates.has_date, usual.step)
        values = dates.values(order, 1 if self.hints.has_times else usual.step)
        for other in dates.orders()[:1] if told and np.isnan(values).all() else ():
            if not np.isnan(dates.values(other))[self.observed].any():
                raise ValueError(
                    f"{self._cell(min(dates.unordered))}, which does not fit date_order={order}. "
                    f"All its dates fit {other}."
                )
        if not self._is_mostly(values, "dates" if dates.has_date else "times"):
            return None
        if len(orders) > 1:
            raise ValueError(
                f"{self._cell(min(dates.unordered))}, and all its dates fit both day-first and "
                "month-first. Add date_order=dmy or date_order=mdy."
            )
        is_usual = not dates.matches or self._is_as_fitted(usual, values)
        style = usual if is_usual else dates.style(order)
        return self._column(pa.array(values, mask=~self.observed), style, order if orders else None)

    def _as_labels(self) -> TextColumn:
        cells = pc.if_else(self.observed | self.not_applicable, self.cells, None)
        labels, style, merged = read_labels(cells, self.spelling.match_case, self.hints.levels)
        if merged:
            self.notes.append(
                f"In {self.name!r}, spellings such as {merged[0]!r} and {merged[1]!r} count as "
                "one (match_case= keeps letter cases apart)."
            )
        is_settled = self.hints.is_settled and isinstance(self.hints.style, LabelStyle)
        return self._column(labels, self.hints.style if is_settled else style)

    def _is_mostly(self, values: np.ndarray, what: str) -> bool:
        """Whether the column is of this type. A few cells that are not are an error."""
        fitting = self.observed & ~np.isnan(values)
        strays, n_fitting = np.flatnonzero(self.observed & ~fitting), int(fitting.sum())
        if not len(strays) or not (n_fitting or self.hints.kind):
            return not len(strays)
        row = strays[0]
        as_marker = f"missing_values={shlex.quote(f'{self.name}={self.cells[row].as_py()[:60]}')}"
        if self.hints.kind is None:
            # Levels such as 1, 2, 3 and "4 or more" are a category, and each is common.
            are_rare = len(strays) <= max(0.1 * n_fitting, min(1, n_fitting - 1))
            are_few_words = len(zeroed(self.cells.take(strays)).unique()) <= 3
            if not (are_rare or (are_few_words and len(np.unique(values[fitting])) > _FEW_LEVELS)):
                if n_fitting > len(strays):
                    self.notes.append(
                        f"{self._cell(row)} among {what}, and is read as text. If that marks a "
                        f"hole, add {as_marker}."
                    )
                return False
        more = f", and {len(strays) - 1:,} more such cells" if len(strays) > 1 else ""
        raise ValueError(
            f"{self._cell(row)} among {what}{more}. Mend the cell, or add {as_marker} if it marks "
            f"a hole; or skip_lines={self.lines[row]} if the line is not data"
            + (
                "."
                if self.hints.kind
                else f"; or text={shlex.quote(self.name)} if the column is text."
            )
        )

    def _cell(self, row: int) -> str:
        text = self.cells[row].as_py()
        shown = text if len(text) <= 60 else f"{text[:57]}..."
        return f"Line {self.lines[row]}: column {self.name!r} has {shown!r}"

    def _column(self, values: Array, style: Style, date_order: str | None = None) -> TextColumn:
        found = self.cells.filter(~(self.observed | self.not_applicable)).value_counts()
        markers = Counter({item["values"]: item["counts"] for item in found.to_pylist()})
        quoted = self.quoted[self.observed] if self.observed.any() else self.quoted
        is_quoted = bool(quoted.sum() > 0.9 * len(quoted))
        skipped = self.not_applicable
        return TextColumn(values, style, is_quoted, skipped, markers, self.notes, date_order)
