"""Decide what each column of a text holds: its holes, its type and its style."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .._types import Indices, Mask
from .columns import NOT_APPLICABLE, TextColumn, Values, numbers_among
from .dates import Dates, DateStyle, iso_style
from .labels import read_labels
from .layout import Layout
from .numbers import Numbers, NumberStyle
from .options import ColumnHints, Spelling, plain_form
from .text import WIDEST, TextCells

_FEW_LEVELS = 12
_MANY_PATTERNS = 1000
_EXACT_INTEGERS = 2**53
_CELLS_TO_COMPARE = 200


def read_columns(layout: Layout, names: tuple[str, ...], spelling: Spelling) -> list[TextColumn]:
    """Read every column. Those that do not show their decimal mark go by a model, or the others."""
    columns: dict[int, TextColumn] = {}
    waiting: dict[int, _Scan] = {}
    votes: Counter[str] = Counter()
    as_fitted = True
    for name, place in zip(names, layout.places, strict=True):
        scan = _Scan(name, layout.rows.column(place), spelling)
        own = scan.numbers.votes()
        if not (spelling.decimal or own) and scan.needs_mark():
            waiting[place] = scan
            continue
        mark = spelling.decimal or max(".,", key=own.__getitem__)
        columns[place] = scan.read(mark)
        if own and columns[place].is_numeric and not scan.hints.is_copied:
            votes += own
            as_fitted &= mark == scan.hints.decimal
    shown = next(iter(votes)) if len(votes) == 1 else None
    for place, scan in waiting.items():
        fitted = scan.hints.decimal
        if fitted and not as_fitted and shown != fitted:
            scan.refuse_doubtful()
        columns[place] = scan.read((as_fitted and fitted) or shown)
    return [columns[place] for place in layout.places]


class _Scan:
    """A column's cells, sorted into holes, numbers, dates and the rest."""

    def __init__(self, name: str, cells: TextCells, spelling: Spelling) -> None:
        self.name, self.cells, self.spelling = name, cells, spelling
        self.hints = spelling.columns.get(name, ColumnHints())
        self.shapes = cells.shapes()
        self.notes: list[str] = []
        self.not_applicable = self._holding(self.hints.not_applicable)
        self.markers = ("", *spelling.missing, *self.hints.missing)
        self.holes = self._holding(self.markers) & ~self.not_applicable
        self.patterns = {} if self.hints.kind == "text" else self._patterns_to_parse()
        self.numbers = Numbers(self.shapes, self.patterns)

    @property
    def observed(self) -> Mask:
        return ~(self.holes | self.not_applicable)

    @property
    def _usual_numbers(self) -> NumberStyle:
        return self.hints.style if isinstance(self.hints.style, NumberStyle) else NumberStyle()

    @property
    def _fitted_levels(self) -> list[float]:
        """The numbers that a model may fill a category with."""
        return [*numbers_among(self.hints.levels).values()] if self.hints.kind == "category" else []

    def needs_mark(self) -> bool:
        """Whether the decimal mark bears on how the cells are read, or the fills written."""
        usual = self._usual_numbers
        return self.numbers.has_marks() or bool(usual.decimals or usual.group)

    def refuse_doubtful(self) -> None:
        """Stop at a cell whose size hangs on the decimal mark."""
        row = self.numbers.doubtful(scale_matters=self.hints.kind is not None)
        if row is not None:
            raise ValueError(
                f"{self._cell(row)}, where the sign may mark decimals or thousands. "
                "Give the decimal mark: --decimal . or --decimal ,"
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
        if kind not in ("text", "datetime", "duration") and (column := self._as_numbers(mark)):
            return column
        if kind in (None, "datetime", "duration") and (column := self._as_dates()):
            return column
        return self._as_labels()

    def _holding(self, codes: Iterable[str]) -> Mask:
        wanted = {plain_form(code, self.spelling.match_case) for code in codes}
        if not wanted:
            return np.zeros(len(self.cells), bool)
        patterns = {re.sub("[1-9]", "0", plain_form(code)) for code in wanted}
        # Wide signs and odd spaces make a cell longer than its code, but not by this much.
        longest = 3 * max(map(len, wanted), default=0) + 8
        alike = np.zeros(len(self.shapes.counts), bool)
        for shape, text in self.shapes.patterns(
            np.flatnonzero(self.shapes.lengths <= longest)
        ).items():
            alike[shape] = plain_form(text) in patterns
        found = alike[self.shapes.codes]
        if not (self.spelling.match_case or any("0" in pattern for pattern in patterns)):
            return found
        places, texts = self.cells[found].distinct()
        hits = [plain_form(text, self.spelling.match_case) in wanted for text in texts]
        found[found] = np.array(hits, bool)[places]
        return found

    def _patterns_to_parse(self) -> dict[int, str]:
        """The observed patterns; none, if the commonest of very many are no numbers or dates."""
        counts = np.bincount(self.shapes.codes[self.observed], minlength=len(self.shapes.counts))
        shapes = np.flatnonzero((counts > 0) & (self.shapes.lengths <= WIDEST))
        if len(shapes) > _MANY_PATTERNS:
            some = self.shapes.patterns(shapes[np.argsort(-counts[shapes])[:_MANY_PATTERNS]])
            typed = {
                *Numbers(self.shapes, some).forms("."),
                *Dates(self.shapes, some, None).matches,
            }
            typed |= {*Numbers(self.shapes, some).forms(",")}
            if counts[[*typed]].sum() < 0.05 * counts.sum():
                return {}
        return self.shapes.patterns(shapes)

    def _as_numbers(self, known_mark: str | None) -> TextColumn | None:
        mark = known_mark or self._usual_mark()
        values = self.numbers.values(mark)
        if self.hints.kind == "category":
            if not (np.abs(values[self.observed]) < _EXACT_INTEGERS).all():
                return None
        elif not self._is_mostly(values, "numbers"):
            return None
        if known_mark is None:
            self._check_mark(mark)
        for row in np.flatnonzero(np.isinf(values) & self.observed)[:1]:
            raise ValueError(f"{self._cell(row)}, which is too large for a number. Mend the cell.")
        self.not_applicable |= np.isin(values, [*numbers_among(self.hints.not_applicable).values()])
        self.holes |= np.isin(values, [*numbers_among(self.markers).values()]) & self.observed
        style = self._number_style(mark, values)
        if style.width and self.hints.kind is None:
            self.notes.append(
                f"{self.name!r} has leading zeros and is read as a quantity. If it holds codes, "
                f"add --categorical {_typed(self.name)}."
            )
        values[self.holes] = np.nan
        values[self.not_applicable] = NOT_APPLICABLE["f"][0]
        known = np.append(values[~self.holes], self._fitted_levels)
        is_whole = (known == np.rint(known)).all() and (np.abs(known) < 2.0**63).all()
        if is_whole and not self.holes.all() and self.hints.kind != "number":
            values = np.ma.array(np.where(self.holes, 0, values).astype(np.int64), mask=self.holes)
        return self._column(values, style)

    def _number_style(self, mark: str, values: np.ndarray) -> NumberStyle:
        style = self._usual_numbers
        if not (style.mark == mark and self._is_as_fitted(style, values)):
            style = self.numbers.style(mark, self.observed, style)
        finer = {abs(v) for v in self._fitted_levels if round(v, style.decimals) != v}
        return replace(style, finer=style.finer | finer)

    def _is_as_fitted(self, style: NumberStyle | DateStyle, values: np.ndarray) -> bool:
        """Whether this is a model's style, and it writes the observed cells as they stand."""
        if style is not self.hints.style:
            return False
        rows = np.flatnonzero(self.observed)
        rows = rows[:: 1 + len(rows) // _CELLS_TO_COMPARE]
        return not len(rows) or style.write(values[rows]) == self.cells[rows].strings()

    def _usual_mark(self) -> str:
        return "," if self.cells.text.separator == ";" and not self._has_sign(".") else "."

    def _has_sign(self, sign: str) -> bool:
        return any(sign in pattern for pattern in self.patterns.values())

    def _check_mark(self, mark: str) -> None:
        """Where nothing shows the decimal mark, only a comma-separated file has a firm custom."""
        is_customary = self.cells.text.separator == ","
        if not is_customary:
            self.refuse_doubtful()
        if self._has_sign(",") or (not is_customary and self._has_sign(".")):
            self.notes.append(
                f"{self.name!r} is read with {mark!r} as its decimal mark (--decimal changes that)."
            )

    def _as_dates(self) -> TextColumn | None:
        dates = Dates(self.shapes, self.patterns, self.hints.kind)
        orders = [self.spelling.date_order] if self.spelling.date_order else dates.orders()
        if self.hints.date_order in orders:
            orders = [self.hints.date_order]
        order = orders[0] if orders else "dmy"
        usual = self._usual_dates(dates.has_date)
        values = dates.values(order, usual.step)
        if self.spelling.date_order and np.isnan(values).all():
            for other in dates.orders()[:1]:
                if not np.isnan(dates.values(other))[self.observed].any():
                    raise ValueError(
                        f"{self._cell(dates.unordered()[0])}, which does not fit --date-order "
                        f"{order}. All its dates fit {other}."
                    )
        if not self._is_mostly(values, "dates" if dates.has_date else "times"):
            return None
        if len(orders) > 1:
            raise ValueError(
                f"{self._cell(dates.unordered()[0])}, and all its dates fit both day-first and "
                "month-first. Add --date-order dmy or --date-order mdy."
            )
        values[self.holes] = None
        if self.not_applicable.any():
            values = np.where(self.not_applicable, NOT_APPLICABLE[values.dtype.kind][0], values)
        is_usual = not dates.matches or self._is_as_fitted(usual, values)
        style = usual if is_usual else dates.style(order)
        return self._column(values, style, order if orders else None)

    def _usual_dates(self, has_date: bool) -> DateStyle:
        usual, fitted = self.hints.style, self.hints.date_order
        if not isinstance(usual, DateStyle):
            return iso_style(has_date)
        is_overruled = fitted and self.spelling.date_order not in (None, fitted)
        return iso_style(has_date, usual.step) if is_overruled else usual

    def _as_labels(self) -> TextColumn:
        labels, style, merged = read_labels(
            self.cells, ~self.holes, self.spelling.match_case, self.hints.levels
        )
        if merged:
            self.notes.append(
                f"In {self.name!r}, spellings such as {merged[0]!r} and {merged[1]!r} count as "
                "one (--match-case keeps letter cases apart)."
            )
        return self._column(labels, style)

    def _is_mostly(self, values: np.ndarray, what: str) -> bool:
        """Whether the column is of this type. A few cells that are not are an error."""
        fitting = self.observed & ~np.isnan(values)
        strays = np.flatnonzero(self.observed & ~fitting)
        n_fitting = int(fitting.sum())
        if not len(strays):
            return True
        if self.hints.kind is None:
            if not n_fitting:
                return False
            # Levels such as 1, 2, 3 and "4 or more" are a category, and each is common.
            are_rare = len(strays) <= max(0.1 * n_fitting, min(1, n_fitting - 1))
            are_few_words = len(np.unique(self.shapes.codes[strays])) <= 3
            if not (are_rare or (are_few_words and len(np.unique(values[fitting])) > _FEW_LEVELS)):
                if n_fitting > len(strays):
                    self.notes.append(
                        f"{self._cell(strays[0])} among {what}, and is read as text. If that "
                        f"marks a hole, add {self._as_marker(strays[0])}."
                    )
                return False
        raise ValueError(self._about_strays(strays, what))

    def _about_strays(self, strays: Indices, what: str) -> str:
        row = strays[0]
        more = f", and {len(strays) - 1:,} more such cells" if len(strays) > 1 else ""
        ways = [
            f"{self._as_marker(row)} if it marks a hole",
            f"--skip-lines {self.cells.line(row)} if the line is not data",
        ]
        if self.hints.kind is None:
            ways.append(f"--text {_typed(self.name)} if the column is text")
        return f"{self._cell(row)} among {what}{more}. Mend the cell, or add {'; or '.join(ways)}."

    def _as_marker(self, row: int) -> str:
        return f"--missing-values {_typed(f'{self.name}={self._shown(row)}')}"

    def _cell(self, row: int) -> str:
        return f"Line {self.cells.line(row)}: column {self.name!r} has {self._shown(row)!r}"

    def _shown(self, row: int) -> str:
        text = self.cells[row : row + 1].strings()[0]
        return text if len(text) <= 60 else text[:57] + "..."

    def _column(self, values: Values, style: Any, date_order: str | None = None) -> TextColumn:
        markers = self.cells[self.holes].tally()
        quoted = self.cells.quoted[self.observed] if self.observed.any() else self.cells.quoted
        is_quoted = bool(quoted.mean() > 0.9)
        return TextColumn(
            values,
            style,
            is_quoted,
            self.holes,
            self.not_applicable,
            markers,
            self.notes,
            date_order,
        )


def _typed(argument: str) -> str:
    """An argument as it can be typed in a shell."""
    return argument if re.fullmatch(r"[\w=./+-]+", argument) else repr(argument)
