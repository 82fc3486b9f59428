"""Dates and times as people write them: `2024-01-31`, `31.01.24`, `Jan 31, 2024 2:05 PM`."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from ..._types import Indices
from ..arrays import Array, strings
from .shapes import Shapes

ORDERS = ("dmy", "mdy", "ymd")

# Not from `calendar`, whose names follow the locale.
_MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August"]
_MONTHS += ["September", "October", "November", "December"]
_MONTH_NUMBERS = {"sept": 9} | {
    name[:length].lower(): number for number, name in enumerate(_MONTHS, 1) for length in (3, 9)
}
_CLOCK = r"""(?P<H>0{1,%d}):(?P<M>00) (?::(?P<S>00) (?:[.,](?P<f>0{1,9}))?)?
    (?:\s?(?P<p>[AaPp][Mm]))?"""
_TIME = r"(?:(?:T|,?\s+)" + _CLOCK % 2 + r"(?:\s?(?:Z|UTC|GMT|(?P<z>[-+]00(?::?00)?)))?)?"
_NAME = r"(?P<b>[A-Za-z]{3,9})\.?"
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
_MICROSECONDS = {"H": 3_600_000_000, "M": 60_000_000, "S": 1_000_000}
_DAY = 24 * _MICROSECONDS["H"]
_EPOCH = datetime(1970, 1, 1)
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
    twelve_hours: bool = False

    def write(self, values: Array) -> Array:
        """The values as text."""
        values = np.asarray(values)
        ticks = values.astype(f"{values.dtype.char}8[us]").astype(np.int64) + self.shift
        ticks = (ticks + self.step // 2) // self.step * self.step
        ticks, places = np.unique(ticks.clip(*_FIRST_AND_LAST), return_inverse=True)
        return strings(self._one(t, values.dtype.kind == "M") for t in ticks.tolist()).take(places)

    def _one(self, tick: int, has_date: bool) -> str:
        moment = _EPOCH + timedelta(microseconds=tick)
        hour = moment.hour if has_date else tick // _MICROSECONDS["H"]
        month, half = _MONTHS[moment.month - 1], "AM" if hour < 12 else "PM"
        return self.template.format(
            y=moment.year,
            yy=moment.year % 100,
            m=moment.month,
            d=moment.day,
            b=(month, month.upper(), month.lower()),
            H=(hour - 1) % 12 + 1 if self.twelve_hours else hour,
            M=moment.minute,
            S=moment.second,
            f=f"{moment.microsecond:06}000",
            p=(half, half.lower()),
        )


def iso_style(has_date: bool, *ticks: int) -> DateStyle:
    """The shortest ISO form that holds any sum of these numbers of microseconds."""
    date, time, step = "{y:04}-{m:02}-{d:02}", "{H:02}:{M:02}:{S:02}", _MICROSECONDS["S"]
    if has_date and not math.gcd(*ticks) % _DAY:
        return DateStyle(date, _DAY)
    if math.gcd(*ticks) % step:
        time, step = time + ".{f:.6}", 1
    return DateStyle(f"{date} {time}" if has_date else time, step)


class Dates:
    """The cells of a column that are dates, or else those that are times or durations."""

    def __init__(self, shapes: Shapes, patterns: dict[int, str], kind: str | None) -> None:
        self.shapes = shapes
        matches = {shape: match for shape, text in patterns.items() if (match := _match(text))}
        dated = {shape: match for shape, match in matches.items() if "y" in match.re.groupindex}
        mostly_dated = 2 * shapes.counts[[*dated]].sum() >= shapes.counts[[*matches]].sum()
        self.has_date = kind == "datetime" if kind else mostly_dated
        self.matches = dated if self.has_date else {s: matches[s] for s in matches.keys() - dated}

    def orders(self) -> list[str]:
        """The orders of day, month and year that fit the most cells; none if all are alike."""
        if not len(self.unordered()):
            return []
        fitting = {order: int((self._ticks(order) != _NOT_A_TIME).sum()) for order in ORDERS}
        best = [order for order in ORDERS if fitting[order] == max(fitting.values())]
        # A two-digit year is seldom first, so that is a last resort.
        return [order for order in best if order != "ymd"] or best

    def unordered(self) -> Indices:
        """The cells whose reading hangs on the order."""
        return self.shapes.rows(*(s for s, m in self.matches.items() if "one" in m.re.groupindex))

    def values(self, order: str, fills_step: int = _DAY) -> np.ndarray:
        """Each cell's value, or NaT; in days if they and the fills have no time."""
        ticks = self._ticks(order)
        has_time = (np.append(ticks[ticks != _NOT_A_TIME], fills_step) % _DAY).any()
        values = ticks.view("M8[us]" if self.has_date else "m8[us]")
        return values if has_time or not self.has_date else values.astype("M8[D]")

    def style(self, order: str) -> DateStyle:
        """The style of the commonest pattern, with zeros in front unless the column drops them."""
        if not self.matches:
            return iso_style(self.has_date)
        shape = max(self.matches, key=lambda s: (self.shapes.counts[s], self.matches[s].string))
        match = self.matches[shape]
        spans = _spans(match, order)
        zone = self.shapes.digits(shape)[:1]
        parts = _parts(match, order, zone)
        template, done = "", 0
        for name, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
            written = match.string[start:end]
            if name == "z":
                figures = iter(zone[0, -written.count("0") :].tolist())
                field = "".join(str(next(figures)) if sign == "0" else sign for sign in written)
            else:
                field = self._field(name, written, order)
            template += match.string[done:start] + field
            done = end
        finest = next((_MICROSECONDS[name] for name in "SM" if name in spans), _DAY)
        if "f" in spans:
            finest = 10 ** max(6 - len(match["f"]), 0)
        shift = int(parts["z"][0]) if "z" in parts else 0
        return DateStyle(template + match.string[done:], finest, shift, "p" in spans)

    def _field(self, name: str, written: str, order: str) -> str:
        if name == "y":
            return "{y:04}" if len(written) == 4 else "{yy:02}"
        if name == "f":
            return f"{{f:.{len(written)}}}"
        if name == "p":
            return f"{{p[{int(written.islower())}]}}"
        if name == "b":
            # May is its own short form, so the other months tell.
            names = {match.groupdict().get("b", "").lower() for match in self.matches.values()}
            is_long = max(map(len, names - {"sept"}), default=0) > 3
            return f"{{b[{written.isupper() + 2 * written.islower()}]:.{9 if is_long else 3}}}"
        is_bare = any(
            end - start == 1
            for match in self.matches.values()
            for part, (start, end) in _spans(match, order).items()
            if part == name or {part, name} == {"d", "m"}
        )
        return f"{{{name}}}" if is_bare else f"{{{name}:02}}"

    def _ticks(self, order: str) -> NDArray[np.int64]:
        ticks = np.full(len(self.shapes.codes), _NOT_A_TIME)
        for shape, match in self.matches.items():
            parts = _parts(match, order, self.shapes.digits(shape))
            ticks[self.shapes.rows(shape)] = _microseconds(parts, self.shapes.counts[shape])
        return ticks


def _match(pattern: str) -> re.Match[str] | None:
    for date in _DATES:
        match = date.fullmatch(pattern)
        if match and match.groupdict().get("b", "may").lower() in _MONTH_NUMBERS:
            return match
    return None


def _spans(match: re.Match[str], order: str) -> dict[str, tuple[int, int]]:
    """Where each part lies, under the letter that stands for it."""
    spans = {name: match.span(name) for name, text in match.groupdict().items() if text}
    spans.pop("by", None)
    if "one" in spans:
        spans.update(zip(order, [spans.pop(name) for name in ("one", "two", "y")], strict=True))
    return spans


def _parts(match: re.Match[str], order: str, digits: NDArray[np.uint8]) -> dict[str, np.ndarray]:
    """The parts of the cells that have one pattern, with the fraction and zone in microseconds."""
    parts = {}
    for name, (start, end) in _spans(match, order).items():
        own = digits[:, match.string.count("0", 0, start) : match.string.count("0", 0, end)]
        parts[name] = _whole(own)
        if name == "y" and own.shape[1] < 4:
            parts["y"] += np.where(parts["y"] < 69, 2000, 1900)
        elif name == "b":
            parts["m"] = parts[name] + _MONTH_NUMBERS[match["b"].lower()]
        elif name == "p":
            parts["p"] += 12 * (match["p"].lower() == "pm")
        elif name == "f":
            parts["f"] = parts["f"] * 10**6 // 10 ** own.shape[1]
        elif name == "z":
            minutes = 60 * _whole(own[:, :2]) + _whole(own[:, 2:])
            parts["z"] = minutes * _MICROSECONDS["M"] * (-1 if match["z"][0] == "-" else 1)
    return parts


def _whole(digits: NDArray[np.uint8]) -> NDArray[np.int64]:
    return digits @ 10 ** np.arange(digits.shape[1], dtype=np.int64)[::-1]


def _microseconds(parts: dict[str, np.ndarray], n_cells: int) -> NDArray[np.int64]:
    zeros = np.zeros(n_cells, np.int64)
    hour, minute, second, fraction, zone = (parts.get(name, zeros) for name in "HMSfz")
    valid = (minute < 60) & (second < 60)
    if "p" in parts:
        valid &= (hour >= 1) & (hour <= 12)
        hour = hour % 12 + parts["p"]
    ticks = ((hour * 60 + minute) * 60 + second) * _MICROSECONDS["S"] + fraction - zone
    if "y" in parts:
        year, month, day = (parts[name] for name in "ymd")
        months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1)
        valid &= (year > 0) & (month >= 1) & (month <= 12) & (hour < 24)
        valid &= days.astype("M8[M]") == months
        ticks += days.astype(np.int64) * _DAY
    return np.where(valid, ticks, _NOT_A_TIME)
