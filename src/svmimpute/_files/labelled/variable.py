"""A column as SPSS, Stata and SAS store it, and its values as Arrow has them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..._types import Indices, Mask
from ..arrays import Array, numbers_among, takeable

_SECOND, _DAY = 10**6, 86_400 * 10**6  # in microseconds
_EXACT = 2**53
_STATA_LONG = 2_147_483_620  # Stata's missing values begin above this


@dataclass(frozen=True)
class Clock:
    """One way to store a date, a moment or a duration as a number."""

    kind: str
    formats: str
    """The display formats that mean it, as a pattern."""
    usual_format: str
    epoch: str
    unit: int
    """In microseconds."""

    @property
    def _origin(self) -> int:
        return int(np.datetime64(self.epoch, "us").astype(np.int64))

    def read(self, numbers: np.ndarray, empty: Mask) -> Array:
        whole, part = np.divmod(np.where(empty, 0, numbers), 1)
        ticks = whole.astype(np.int64) * self.unit + np.rint(part * self.unit).astype(np.int64)
        times = (ticks + self._origin).view("m8[us]" if self.kind == "duration" else "M8[us]")
        are_days = self.kind == "date" and not (ticks % _DAY).any()
        return pa.array(times.astype("M8[D]") if are_days else times, mask=empty)

    def store(self, times: Array) -> np.ndarray:
        if pa.types.is_time(times.type):
            times = times.cast(pa.time64("us"), safe=False).cast("int64").cast(pa.duration("us"))
        values = np.asarray(times)
        ticks = values.astype(f"{values.dtype.char}8[us]").astype(np.int64) - self._origin
        whole, part = np.divmod(ticks, self.unit)
        return np.where(np.isnat(values), np.nan, whole + part / self.unit)


# The first that fits a display format is the one.
CLOCKS = {
    "sav": [
        Clock("moment", r"DATETIME|YMDHMS", "DATETIME20", "1582-10-14", _SECOND),
        Clock("date", r"[AEJS]?DATE|QYR|MOYR|WKYR", "SDATE10", "1582-10-14", _SECOND),
        Clock("duration", r"[DM]?TIME", "TIME10", "1970-01-01", _SECOND),
    ],
    "dta": [
        Clock("duration", r"%-?t[cC][Hh]", "%tcHH:MM:SS", "1970-01-01", 1000),
        Clock("moment", r"%-?t[cC]", "%tc", "1960-01-01", 1000),
        Clock("date", r"%-?t?d", "%td", "1960-01-01", _DAY),
    ],
    "sas": [
        Clock("moment", r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|\w+8601D[TNZ]", "", "1960", _SECOND),
        Clock(
            "date",
            r"DATE|NLDATE|DDMMYY|MMDDYY|MMYY|YYM|YYQ|MONYY|WEEKDAT|WORDDAT|JULIAN|\w+8601DA",
            "",
            "1960",
            _DAY,
        ),
        Clock("duration", r"TIME|HHMM|MMSS|TOD|\w+8601TM", "", "1970", _SECOND),
    ],
}


@dataclass(frozen=True, eq=False)
class Variable:
    values: np.ndarray
    """Floats with NaN for a missing value, or strings, of which an empty one is missing."""
    tags: np.ndarray
    """For each row the letter of a missing value such as `.a`, or an empty string."""
    is_long: bool = False
    """Whether Stata stores it as whole numbers."""
    label: str | None = None
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    missing_ranges: Sequence[Mapping[str, Any]] = ()
    display_format: str | None = None
    display_width: int | None = None
    measure: str | None = None

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    def clock(self, package: str) -> Clock | None:
        fitting = (c for c in CLOCKS[package] if re.match(c.formats, self.display_format or ""))
        return None if self.is_text else next(fitting, None)

    def missing(self) -> Mask:
        """The cells without a value, and those with a code that is declared missing."""
        missing = self.values == "" if self.is_text else np.isnan(self.values)
        for span in self.missing_ranges:
            missing |= (self.values >= span["lo"]) & (self.values <= span["hi"])
        return missing

    def holding(self, codes: Sequence[str]) -> Mask:
        """The cells with one of these values, or of these missing values such as `.a`."""
        if self.is_text:
            return np.isin(self.values, codes)
        letters = [code[1] for code in codes if re.fullmatch(r"\.[^\d]", code)]
        tagged = np.isin(self.tags, [*"".join(letters).lower(), *"".join(letters).upper()])
        return tagged | np.isin(self.values, [*numbers_among(codes).values()])

    def read(self, package: str, empty: Mask) -> Array:
        """The values, with nulls at `empty`. These programs hold whole numbers as floats too."""
        if self.is_text:
            return pa.array(self.values, pa.string(), mask=empty)
        if clock := self.clock(package):
            return clock.read(self.values, empty)
        known = self.values[~empty]
        if len(known) and ((known == np.rint(known)) & (np.abs(known) < _EXACT)).all():
            return pa.array(np.where(empty, 0, self.values).astype(np.int64), mask=empty)
        return pa.array(self.values, mask=empty)

    def with_fills(self, package: str, rows: Indices, fills: Array) -> "Variable":
        clock, values, tags = self.clock(package), self.values.copy(), self.tags.copy()
        values[rows], tags[rows] = clock.store(fills) if clock else np.asarray(fills), ""
        is_long = self.is_long and _fits_long(values)
        return replace(self, values=values, tags=tags, is_long=is_long)

    @classmethod
    def of(cls, package: str, name: str, column: Array) -> "Variable":
        """A column that comes from another format."""
        column, tags = takeable(column), np.full(len(column), "", "U1")
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        kind, types = column.type, pa.types
        if types.is_temporal(kind):
            own = "date" if types.is_date(kind) else "moment" if types.is_timestamp(kind) else ""
            clock = next(c for c in CLOCKS[package] if c.kind == (own or "duration"))
            return cls(clock.store(column), tags, display_format=clock.usual_format)
        is_whole = types.is_integer(kind) or types.is_boolean(kind)
        if is_whole or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
            values = np.asarray(column.cast("float64", safe=False))
            if not is_whole:
                return cls(values, tags)
            if not (np.abs(values) >= _EXACT).any():  # or else as text, which keeps every digit
                form = {"sav": "F8.0"}.get(package)
                return cls(values, tags, _fits_long(values), display_format=form)
        try:
            return cls(np.asarray(column.cast("large_string").fill_null(""), object), tags)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise ValueError(
                f"{name!r} holds {kind}, which .{package} cannot. Write Parquet."
            ) from None


def _fits_long(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return bool(((known == np.rint(known)) & (np.abs(known) <= _STATA_LONG)).all())
