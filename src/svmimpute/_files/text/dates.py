"""Dates and times as people write them: `2024-01-31`, `31.01.24`, `Jan 31, 2024 2:05 PM`."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow.compute as pc

from ..arrays import Array, joined, strings
from .shapes import Shape

ORDERS = ("dmy", "mdy", "ymd")

_CLOCK = r"""(?P<H>0{1,%d}):(?P<M>00) (?::(?P<S>00) (?:[.,](?P<f>0{1,9}))?)?
    (?:\s?(?P<p>[AaPp][Mm]))?"""
_ZONE = r"(?:\s?(?:Z|UTC|GMT|(?P<sign>[-+])(?P<zH>00)(?::?(?P<zM>00))?))?"
_TIME = r"(?:(?:T|,?\s+)" + _CLOCK % 2 + _ZONE + ")?"
_MONTHS = calendar.month_name[1:]  # in English, as the command never sets a locale
_NAME = rf"(?P<b>(?ai:{'|'.join([*_MONTHS, *calendar.month_abbr[1:], 'Sept'])}))\.?"
_YEAR = r"(?P<y>0000|00)"
# Where the day and the month are figures before the year, `one` and `two` wait for their order.
_DATES = [
    re.compile(pattern, re.VERBOSE)
    for pattern in [
        r"(?P<y>0000) (?P<by>[-/.]) (?P<m>00?) (?P=by) (?P<d>00?)" + _TIME,
        r"(?P<one>00?) (?P<by>[-/]) (?P<two>00?) (?P=by)" + _YEAR + _TIME,
        r"(?P<one>00?) \.\s? (?P<two>00?) \.\s? (?P<y>0000)" + _TIME,
        r"(?P<one>00) \. (?P<two>00) \. (?P<y>00)" + _TIME,
        r"(?P<d>00?) \.?[-\s/]?" + _NAME + r",?[-\s/]?" + _YEAR + _TIME,
        _NAME + r"[-\s] (?P<d>00?) ,?[-\s]" + _YEAR + _TIME,
        r"(?P<y>0000) (?P<m>00) (?P<d>00) (?:T? (?P<H>00) (?P<M>00) (?P<S>00) Z?)?",
        _CLOCK % 6,
    ]
]
_FIGURES = {"d": "t.day", "m": "t.month", "H": "H", "M": "t.minute", "S": "t.second"}
_SECOND, _MINUTE, _HOUR, _DAY = (n * 10**6 for n in (1, 60, 3600, 86_400))  # in microseconds
_FIRST_AND_LAST = np.array([datetime.min, datetime.max], "M8[us]").astype(np.int64)
_NOT_A_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class DateStyle:
    """How a column writes its dates or times."""

    template: str
    step: int
    """The finest part that is written, in microseconds."""
    shift: int = 0
    """The time zone that is written, in microseconds ahead of UTC."""

    def write(self, values: Array) -> Array:
        """The values as text."""
        values = np.asarray(values)
        ticks = values.astype(f"{values.dtype.char}8[us]").astype(np.int64) + self.shift
        ticks = (ticks + self.step // 2) // self.step * self.step
        ticks, places = np.unique(ticks.clip(*_FIRST_AND_LAST), return_inverse=True)
        return strings(self._one(t, values.dtype.kind == "M") for t in ticks.tolist()).take(places)

    def _one(self, tick: int, has_date: bool) -> str:
        moment = datetime(1970, 1, 1) + timedelta(microseconds=tick)
        hour = moment.hour if has_date else tick // _HOUR
        month, half = _MONTHS[moment.month - 1], "AM" if hour < 12 else "PM"
        b, p = ((word, word.upper(), word.lower()) for word in (month, half))
        fraction = f"{moment.microsecond:06}000"
        return self.template.format(t=moment, H=hour, I=(hour - 1) % 12 + 1, f=fraction, b=b, p=p)


def iso_style(has_date: bool, *ticks: int) -> DateStyle:
    """The shortest ISO form that holds any sum of these numbers of microseconds."""
    date, time, step = "{t.year:04}-{t:%m-%d}", "{H:02}:{t:%M:%S}", _SECOND
    if has_date and not math.gcd(*ticks) % _DAY:
        return DateStyle(date, _DAY)
    if math.gcd(*ticks) % step:
        time, step = time + ".{f:.6}", 1
    return DateStyle(f"{date} {time}" if has_date else time, step)


class Dates:
    """The cells of a column that are dates, or else those that are times or durations."""

    def __init__(self, shapes: list[Shape], n_cells: int, kind: str | None) -> None:
        matches = {s: m for s in shapes for date in _DATES if (m := date.fullmatch(s.pattern))}
        dated = {shape for shape, match in matches.items() if "y" in match.re.groupindex}
        votes = sum(len(shape.rows) * (1 if shape in dated else -1) for shape in matches)
        self.has_date, self._n_cells = kind == "datetime" if kind else votes >= 0, n_cells
        self.matches = {s: m for s, m in matches.items() if (s in dated) == self.has_date}
        self.unordered = [s.rows[0] for s, m in self.matches.items() if "one" in m.re.groupindex]
        """The first cell of each pattern whose reading hangs on the order."""

    def orders(self) -> list[str]:
        """The orders of day, month and year that fit the most cells; none if all are alike."""
        fitting = {o: np.isfinite(self.values(o)).sum() for o in ORDERS if self.unordered}
        best = [order for order, n in fitting.items() if n == max(fitting.values())]
        # A two-digit year is seldom first, so that is a last resort.
        return [order for order in best if order != "ymd"] or best

    def values(self, order: str, fills_step: int = _DAY) -> np.ndarray:
        """Each cell's value, or NaT; in days if they and the fills have no time."""
        ticks = np.full(self._n_cells, _NOT_A_TIME)
        for shape, match in self.matches.items():
            ticks[shape.rows] = _ticks(shape, _spans(match, order))
        has_time = (np.append(ticks[ticks != _NOT_A_TIME], fills_step) % _DAY).any()
        values = ticks.view("M8[us]" if self.has_date else "m8[us]")
        return values if has_time or not self.has_date else values.astype("M8[D]")

    def style(self, order: str) -> DateStyle:
        """The first cell of the commonest pattern, with a field in place of each of its parts."""
        if not self.matches:
            return iso_style(self.has_date)
        shape = max(self.matches, key=lambda s: (len(s.rows), s.pattern))
        spans, template = _spans(self.matches[shape], order), shape.cells()[0].as_py()
        for name in sorted(spans.keys() & {*"ymdbHMSfp"}, key=lambda name: -spans[name].start):
            start, end = spans[name].start, spans[name].stop
            field = self._field(name, template[start:end], order, "p" in spans)
            template = f"{template[:start]}{{{field}}}{template[end:]}"
        step = _SECOND if "S" in spans else _MINUTE if "M" in spans else _DAY
        step = 10 ** max(6 - len(spans["f"]), 0) if "f" in spans else step
        return DateStyle(template, step, int(np.ravel(_zone(shape, spans))[0]))

    def _field(self, name: str, written: str, order: str, twelve_hours: bool) -> str:
        """Figures get zeros in front, and months their short names, unless a cell shows others."""
        if name in _FIGURES:
            spans = (_spans(match, order) for match in self.matches.values())
            alike = "dm" if name in "dm" else name
            is_bare = any(len(own.get(part, ())) == 1 for own in spans for part in alike)
            return ("I" if twelve_hours and name == "H" else _FIGURES[name]) + ":02" * (not is_bare)
        if name == "y":
            return "t.year:04" if len(written) == 4 else "t:%y"
        if name == "f":
            return f"f:.{len(written)}"
        names = {match.groupdict().get("b", "").lower() for match in self.matches.values()}
        length = 9 if max(map(len, names - {"sept"}), default=0) > 3 else 3
        return f"{name}[{written.isupper() + 2 * written.islower()}]:.{length}"


_Spans = dict[str, range]


def _spans(match: re.Match[str], order: str) -> _Spans:
    """Where each part lies, under the letter that stands for it."""
    spans = {name: range(*match.span(name)) for name, text in match.groupdict().items() if text}
    if "one" in spans:
        spans.update(zip(order, [spans.pop(name) for name in ("one", "two", "y")], strict=True))
    return spans


def _part(shape: Shape, spans: _Spans, name: str) -> Any:
    return np.asarray(shape.cells(spans[name]).cast("int64")) if name in spans else 0


def _zone(shape: Shape, spans: _Spans) -> Any:
    sign = -1 if "sign" in spans and shape.pattern[spans["sign"][0]] == "-" else 1
    return sign * (_part(shape, spans, "zH") * _HOUR + _part(shape, spans, "zM") * _MINUTE)


def _ticks(shape: Shape, spans: _Spans) -> np.ndarray:
    """The cells in microseconds."""
    day, hour, minute, second, fraction = (_part(shape, spans, name) for name in "dHMSf")
    valid = (minute < 60) & (second < 60)
    if "p" in spans:
        valid &= (hour >= 1) & (hour <= 12)
        hour = hour % 12 + 12 * (shape.pattern[spans["p"][0]] in "Pp")
    ticks = hour * _HOUR + minute * _MINUTE + second * _SECOND - _zone(shape, spans)
    ticks += fraction * _SECOND // 10 ** len(spans.get("f", ()))
    if "y" in spans:
        form = ("%Y" if len(spans["y"]) == 4 else "%y") + (" %b" if "b" in spans else " %m")
        month = shape.cells(spans.get("m") or spans["b"][:3])
        texts = joined(shape.cells(spans["y"]), month, by=" ")
        months = np.asarray(pc.strptime(texts, form, "us", error_is_null=True)).astype("M8[M]")
        days = months + np.array(day - 1, "m8[D]")
        valid &= (days.astype("M8[M]") == months) & (days >= np.datetime64("0001")) & (hour < 24)
        ticks += days.astype(np.int64) * _DAY
    return np.where(valid, ticks, _NOT_A_TIME)
