"""Numbers as people write them: `007`, `1.50`, `1.234,5`, `12%`, `€ 30`, `(45)`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Floats, Mask
from ..arrays import TEXT, Array, joined, matching, strings
from .shapes import Shape

# Ł and Ą are £ and ¥ in cp1250, which a short file of figures cannot be told from cp1252.
_CURRENCY = r"[A-Z]{0,2}[$€£¥ŁĄ₹₩₽₺₪₫฿₴₦]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|SEK|NOK|DKK|PLN|kr\.?)"
_NUMBER = re.compile(
    rf"""(?P<before>\(? [-+−–]? (?:(?:{_CURRENCY})\s*)? [-+−–(]?)
    (?P<body>[.,]?0(?:[0.,'’\s]*0)?\.?) (?P<exponent>(?:[eE][-+]?0{{1,3}})?)
    (?P<after>(?:\s*(?:[%‰]|°[CF]?|{_CURRENCY}|zł|Kč))? [-)]?)""",
    re.VERBOSE,
)
_SIGN = re.compile(r"[-+−–()]")
# Groups of two before the last are the Indian style, 12,34,567.
_BODY = {
    mark: re.compile(
        rf"(?:0*|0{{1,3}}(?P<group>[{other}'’\s])(?:0{{2,3}}(?P=group))*000)(?:[{mark}](?P<part>0*))?"
    )
    for mark, other in [(".", ","), (",", ".")]
}
_MOST_FIGURES = 17  # which tell any two floats apart


@dataclass(frozen=True)
class NumberStyle:
    """How a column writes its numbers."""

    mark: str = "."
    group: str = ""
    fewest_decimals: int = 0
    decimals: int = 0
    width: int = 0
    """Whole parts are padded with zeros to this many digits."""
    positive: str = "{}"
    negative: str = "-{}"
    exponent: str = ""
    """`e` or `E`, if the column uses exponents."""
    always_exponent: bool = False
    figures: int = 1
    """The significant figures before an exponent."""
    finer: frozenset[float] = frozenset()
    """The few observed sizes that have more decimals. A draw of one of them is not rounded."""

    def bare(self) -> "NumberStyle":
        """The same without units and groups, as other programs read numbers."""
        return replace(self, group="", positive="{}", negative="-{}")

    def write(self, values: Array) -> Array:
        """The values as text. Arrow writes those that need no more than rounding."""
        values, fewest, most = np.asarray(values), self.fewest_decimals, self.decimals
        sizes = np.abs(values)
        with np.errstate(all="ignore"):  # past 15 digits, rounding would only add noise
            texts = pa.array(np.where(sizes < 10.0 ** (15 - most), sizes.round(most), sizes))
        texts = pc.replace_substring(texts.cast(TEXT), ".", self.mark)
        odd = ~matching(texts, rf"^\d+([.,]\d{{{fewest},{most}}}){'' if fewest else '?'}$")
        odd |= np.isin(sizes, [*self.finer]) | bool(self.group or self.width)
        odd |= ((sizes < 1e-4) | self.always_exponent) & bool(self.exponent)
        signs = str.maketrans({".": self.mark, ",": self.group, "e": self.exponent or "e"})
        own = strings(self._digits(size).translate(signs) for size in sizes[odd].tolist())
        texts = pc.replace_with_mask(texts, pa.array(odd), own)
        is_negative = (values < 0) & matching(texts, "[1-9]")
        frames = zip(self.positive.split("{}"), self.negative.split("{}"), strict=True)
        before, after = (strings(ends).take(is_negative.view(np.uint8)) for ends in frames)
        return joined(before, texts, after)

    def _digits(self, size: float) -> str:
        if self.exponent and (self.always_exponent or (size and not 1e-4 <= size < 1e16)):
            text, power = f"{size:.{self.figures - 1}e}".split("e")
            return f"{self._tidy(text)}e{power}"
        if isinstance(size, int):
            return self._tidy(str(size))
        decimals = None if size in self.finer else self.decimals
        return self._tidy(np.format_float_positional(size, decimals))

    def _tidy(self, text: str) -> str:
        whole, _, part = text.partition(".")
        whole = f"{int(whole):,}" if self.group else whole.zfill(self.width)
        part = part.rstrip("0").ljust(self.fewest_decimals, "0")
        return f"{whole}.{part}" if part else whole


class _Form:
    """One pattern, read with one decimal mark."""

    def __init__(self, shape: Shape, match: re.Match[str], body: re.Match[str], mark: str) -> None:
        self.shape, self.rows, self.mark = shape, shape.rows, mark
        self.n_decimals = len(body["part"] or "")
        self.n_whole = match["body"].count("0") - self.n_decimals
        self.group, self.exponent = body["group"] or "", match["exponent"]
        self.digits = range(match.start("body"), match.start("after"))
        self.frame = match["before"] + "{}" + match["after"]
        self.signs = "".join(_SIGN.findall(self.frame))
        self.negative = self.signs not in ("", "+")
        self.unit = _SIGN.sub("", self.frame.format("")).strip()

    def has_leading_zero(self) -> bool:
        start = self.shape.pattern[: self.shape.pattern.index("0") + 1]
        return pc.any(pc.starts_with(self.shape.cells(), start)).as_py()

    def is_number(self) -> bool:
        """0.123 and 0,123 are never thousands."""
        has_one_sign = self.signs in ("", "+", "-", "−", "–", "()")
        return has_one_sign and not (self.group and self.has_leading_zero())

    def values(self, dtype: type = np.float64) -> np.ndarray:
        texts = self.shape.cells(self.digits)
        texts = pc.replace_substring(texts, self.group, "") if self.group else texts
        texts = pc.replace_substring(texts, ",", ".") if self.mark == "," else texts
        return np.asarray(texts.cast(pa.from_numpy_dtype(dtype))) * (-1 if self.negative else 1)


class Numbers:
    """The cells of a column that are numbers."""

    def __init__(self, shapes: list[Shape], n_cells: int) -> None:
        matches = {shape: m for shape in shapes if (m := _NUMBER.fullmatch(shape.pattern))}
        point, comma = (_forms(matches, mark) for mark in ".,")
        self._forms, self._n_cells = {".": point, ",": comma}, n_cells
        self.votes = Counter[str]()
        """For each decimal mark, the cells that are numbers with that mark only."""
        for shape in point.keys() ^ comma.keys():
            self.votes["." if shape in point else ","] += len(shape.rows)
        self.scales = {s: point[s].n_decimals - comma[s].n_decimals for s in point.keys() & comma}
        """For the other patterns, the power of ten between their two readings."""

    def forms(self, mark: str) -> list[_Form]:
        """The patterns that are numbers in the column's commonest unit, or bare amounts."""
        forms = self._forms[mark].values()
        unit = _commonest("unit", (form for form in forms if form.unit), "")
        if unit not in ("%", "‰"):
            return [form for form in forms if form.unit in (unit, "")]
        # Beside percentages a bare 0.5 could be a half, or half of one in a hundred.
        zeros = {form for form in forms if not form.values().any()}
        unit = _commonest("unit", {*forms} - zeros, unit)
        return [form for form in forms if form.unit == unit or form in zeros]

    def values(self, mark: str, dtype: type = np.float64) -> np.ndarray:
        """Each cell's value, or NaN."""
        values: Any = np.full(self._n_cells, np.nan if dtype is np.float64 else 0, dtype)
        for form in self.forms(mark):
            values[form.rows] = form.values(dtype)
        return values

    def style(self, mark: str, values: Floats, observed: Mask, usual: NumberStyle) -> NumberStyle:
        """The style of most of the observed cells, with `usual` for what they do not show."""
        if usual.mark != mark:
            usual = replace(usual, mark=mark, group=usual.group.strip(".,"))
        forms = {form: n for form in self.forms(mark) if (n := observed[form.rows].sum())}
        if not forms:
            return usual
        decimals = np.repeat([form.n_decimals for form in forms], [*forms.values()])
        some = decimals[decimals > 0] if decimals.any() else decimals
        negative = _commonest("frame", (form for form in forms if form.negative), "")
        positive = _commonest(
            "frame", (f for f in forms if not f.negative), _SIGN.sub("", negative)
        )
        if positive == usual.positive:
            negative = negative or usual.negative
        narrowest = min(form.n_whole for form in forms)
        is_padded = any(form.n_whole > 1 and form.has_leading_zero() for form in forms)
        # A few odd cells, such as 0.30000000000000004, do not set the style.
        most = max(int(np.quantile(some, 0.98, method="higher")), usual.decimals)
        always_exponent = usual.always_exponent or bool(_commonest("exponent", forms, ""))
        figures = max(form.n_whole + form.n_decimals for form in forms)
        fewest = int(np.quantile(decimals, 0.02, method="lower"))
        finer = (f for f in forms if f.n_decimals > most or (f.exponent and not always_exponent))
        return NumberStyle(
            mark=mark,
            group=_commonest("group", (form for form in forms if form.n_whole > 3), usual.group),
            fewest_decimals=max(fewest, usual.fewest_decimals * usual.always_exponent),
            decimals=most,
            width=narrowest if is_padded else usual.width * (narrowest >= usual.width),
            positive=positive,
            negative=negative or "-" + positive.replace("+", ""),
            exponent=_commonest("exponent", (f for f in forms if f.exponent), usual.exponent)[:1],
            always_exponent=always_exponent,
            figures=min(max(figures, usual.figures, usual.decimals + 1), _MOST_FIGURES),
            finer=frozenset(abs(value) for form in finer for value in values[form.rows].tolist()),
        )


def _forms(matches: dict[Shape, re.Match[str]], mark: str) -> dict[Shape, _Form]:
    bodies = ((shape, m, _BODY[mark].fullmatch(m["body"])) for shape, m in matches.items())
    forms = (_Form(shape, match, body, mark) for shape, match, body in bodies if body)
    return {form.shape: form for form in forms if form.is_number()}


def _commonest(part: str, forms: Iterable[_Form], default: str) -> str:
    counts = Counter[str]()
    for form in forms:
        counts[getattr(form, part)] += len(form.rows)
    return max(sorted(counts), key=counts.__getitem__, default=default)
