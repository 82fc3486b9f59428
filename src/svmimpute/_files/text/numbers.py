"""Numbers as people write them: `007`, `1.50`, `1.234,5`, `12%`, `€ 30`, `(45)`."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Floats, Mask
from ..arrays import TEXT, Array, joined, mask, replaced, strings
from .shapes import Shapes

# Ł and Ą are £ and ¥ in cp1250, which a short file of figures cannot be told from cp1252.
_CURRENCY = r"[A-Z]{0,2}[$€£¥ŁĄ₹₩₽₺₪₫฿₴₦]|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|SEK|NOK|DKK|PLN|kr\.?)"
_NUMBER = re.compile(
    rf"""(?P<open>\()? (?P<sign>[-+−–])? (?P<prefix>(?:{_CURRENCY})\s*)?
    (?P<late>[-+−–(])? (?P<body>[.,]?0(?:[0.,'’\s]*0)?\.?) (?P<exponent>[eE][-+]?0{{1,3}})?
    (?P<suffix>\s*(?:[%‰]|°[CF]?|{_CURRENCY}|zł|Kč))? (?P<close>[-)])?""",
    re.VERBOSE,
)
# Groups of two before the last are the Indian style, 12,34,567.
_BODY = {
    mark: re.compile(
        rf"(?:0*|0{{1,3}}(?P<group>[{other}'’\s])(?:0{{2,3}}(?P=group))*000)(?:[{mark}](?P<part>0*))?"
    )
    for mark, other in [(".", ","), (",", ".")]
}
_EXACT_DIGITS = 15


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
        values = np.asarray(values)
        rounded = sizes = np.abs(values)
        with np.errstate(all="ignore"):
            scaled = sizes * np.float64(10) ** self.decimals
            is_clear = (scaled < 10**_EXACT_DIGITS) & (abs(scaled - np.rint(scaled)) < 0.49)
            if values.dtype.kind == "f":
                rounded = np.where(is_clear, np.round(sizes, min(self.decimals, 22)), sizes)
        texts = pa.array(rounded).cast(TEXT)
        point = np.asarray(pc.find_substring(texts, "."))
        decimals = np.where(point < 0, 0, np.asarray(pc.binary_length(texts)) - point - 1)
        odd = (decimals > self.decimals) | (decimals < self.fewest_decimals)
        odd |= mask(pc.match_substring(texts, "e")) | np.isin(sizes, [*self.finer])
        odd |= bool(self.group or self.width or self.always_exponent)
        odd |= (sizes < 1e-4) & bool(self.exponent)
        distinct, places = np.unique(sizes[odd], return_inverse=True)
        signs = str.maketrans({".": self.mark, ",": self.group, "e": self.exponent or "e"})
        own = strings(self._digits(size).translate(signs) for size in distinct.tolist())
        texts = pc.replace_substring(texts, ".", self.mark)
        texts = replaced(texts, np.flatnonzero(odd), own.take(places))
        is_negative = (values < 0) & mask(pc.not_equal(pc.ascii_trim(texts, "0.,"), ""))
        frames = zip(self.positive.split("{}"), self.negative.split("{}"), strict=True)
        before, after = (strings(ends).take(is_negative.view(np.uint8)) for ends in frames)
        return joined(before, texts, after)

    def _digits(self, size: float) -> str:
        if self.exponent and (self.always_exponent or (size and not 1e-4 <= size < 1e16)):
            text, power = f"{size:.{self.figures - 1}e}".split("e")
            return f"{self._tidy(text)}e{power}"
        if size in self.finer:
            return self._tidy(np.format_float_positional(float(size)))
        if isinstance(size, int):
            return self._tidy(str(size))
        # Past 15 digits the fixed form ends in noise, which the shortest form leaves out.
        text = repr(size)
        if "e" in text or len(text) - text.index(".") - 1 > self.decimals:
            text = f"{size:.{self.decimals}f}"
        return self._tidy(text)

    def _tidy(self, text: str) -> str:
        whole, _, part = text.partition(".")
        whole = f"{int(whole):,}" if self.group else whole.zfill(self.width)
        part = part.rstrip("0").ljust(self.fewest_decimals, "0")
        return f"{whole}.{part}" if part else whole


@dataclass(frozen=True)
class _Form:
    """One pattern, read with one decimal mark."""

    n_whole: int
    n_decimals: int
    group: str
    exponent: str
    negative: bool
    frame: str
    unit: str


class Numbers:
    """The cells of a column that are numbers."""

    def __init__(self, shapes: Shapes, patterns: dict[int, str]) -> None:
        self.shapes = shapes
        self._forms: dict[str, dict[int, _Form]] = {".": {}, ",": {}}
        matches = {shape: m for shape, text in patterns.items() if (m := _NUMBER.fullmatch(text))}
        self._zero_first = shapes.with_leading_zero() if matches else set()
        for (shape, match), mark in product(matches.items(), ".,"):
            # 0.123 and 0,123 are never thousands.
            if (form := _form(match, mark)) and not (form.group and shape in self._zero_first):
                self._forms[mark][shape] = form

    def votes(self) -> Counter[str]:
        """For each decimal mark, the cells that are numbers with that mark only."""
        point, comma = (self._forms[mark].keys() for mark in ".,")
        counts = self.shapes.counts
        return +Counter({".": counts[[*point - comma]].sum(), ",": counts[[*comma - point]].sum()})

    def has_marks(self) -> bool:
        """Whether the two decimal marks give different readings."""
        return self._forms["."] != self._forms[","]

    def doubtful(self, scale_matters: bool) -> int | None:
        """A cell such as 1.234, if reading it as thousands would change the fills."""
        point, comma = self._forms["."], self._forms[","]
        scales = {
            shape: point[shape].n_decimals - comma[shape].n_decimals
            for shape in point.keys() & comma
        }
        if len({*scales.values(), *[0] * scale_matters}) < 2:
            return None
        return int(self.shapes.rows(*(shape for shape, scale in scales.items() if scale))[0])

    def forms(self, mark: str) -> dict[int, _Form]:
        """The patterns that are numbers in the column's commonest unit, or bare amounts."""
        forms = self._forms[mark]
        unit = self._commonest({shape: form.unit for shape, form in forms.items() if form.unit}, "")
        if unit not in ("%", "‰"):
            return {shape: form for shape, form in forms.items() if form.unit in (unit, "")}
        # Beside percentages a bare 0.5 could be a half, or half of one in a hundred.
        zeros = {shape for shape in forms if not self.shapes.digits(shape).any()}
        unit = self._commonest({shape: forms[shape].unit for shape in forms.keys() - zeros}, unit)
        return {shape: form for shape, form in forms.items() if form.unit == unit or shape in zeros}

    def values(self, mark: str, dtype: type = np.float64) -> np.ndarray:
        """Each cell's value, or NaN."""
        values: Any = np.full(len(self.shapes.codes), np.nan if dtype is np.float64 else 0, dtype)
        alike: dict[tuple[str, str, bool], list[int]] = {}
        for shape, form in self.forms(mark).items():
            alike.setdefault((form.frame, form.group, form.negative), []).append(shape)
        for (frame, group, negative), shapes in alike.items():
            texts = self.shapes.cells.take(rows := self.shapes.rows(*shapes))
            if frame != "{}":
                before, after = frame.split("{}")
                texts = pc.utf8_slice_codeunits(texts, len(before), -len(after) or None)
            texts = pc.replace_substring(texts, group, "") if group else texts
            texts = pc.replace_substring(texts, mark, ".") if mark != "." else texts
            values[rows] = np.asarray(texts.cast(pa.from_numpy_dtype(dtype))) * (1 - 2 * negative)
        return values

    def style(self, mark: str, values: Floats, observed: Mask, usual: NumberStyle) -> NumberStyle:
        """The style of most of the observed cells, with `usual` for what they do not show."""
        if usual.mark != mark:
            usual = replace(usual, mark=mark, group=usual.group.strip(".,"))
        counts = np.bincount(self.shapes.codes[observed], minlength=len(self.shapes.counts))
        forms = {shape: form for shape, form in self.forms(mark).items() if counts[shape]}
        if not forms:
            return usual

        def commonest(part: str, among: Any, default: Any) -> Any:
            parts = {shape: getattr(form, part) for shape, form in forms.items() if among(form)}
            return self._commonest(parts, default)

        decimals = np.repeat([form.n_decimals for form in forms.values()], counts[[*forms]])
        some = decimals[decimals > 0] if decimals.any() else decimals
        positive = commonest("frame", lambda form: not form.negative, None)
        negative = commonest("frame", lambda form: form.negative, None)
        positive = positive or re.sub(r"[-−–()]", "", negative)
        if positive == usual.positive:
            negative = negative or usual.negative
        narrowest = min(form.n_whole for form in forms.values())
        is_padded = any(forms[shape].n_whole > 1 for shape in self._zero_first & forms.keys())
        # A few odd cells, such as 0.30000000000000004, do not set the style.
        most = max(int(np.quantile(some, 0.98, method="higher")), usual.decimals)
        always_exponent = usual.always_exponent or bool(commonest("exponent", bool, ""))
        figures = max(form.n_whole + form.n_decimals for form in forms.values())
        fewest = int(np.quantile(decimals, 0.02, method="lower"))
        finer = (
            shape
            for shape, form in forms.items()
            if form.n_decimals > most or (form.exponent and not always_exponent)
        )
        return NumberStyle(
            mark=mark,
            group=commonest("group", lambda form: form.n_whole > 3, usual.group),
            fewest_decimals=max(fewest, usual.fewest_decimals * usual.always_exponent),
            decimals=most,
            width=narrowest if is_padded else usual.width * (narrowest >= usual.width),
            positive=positive,
            negative=negative or "-" + positive.replace("+", ""),
            exponent=commonest("exponent", lambda form: form.exponent, usual.exponent)[:1],
            always_exponent=always_exponent,
            figures=min(max(figures, usual.figures, usual.decimals + 1), _EXACT_DIGITS + 2),
            finer=frozenset(np.abs(values[self.shapes.rows(*finer)]).tolist()),
        )

    def _commonest(self, parts: dict[int, Any], default: Any) -> Any:
        counts: Counter[Any] = Counter()
        for shape, part in parts.items():
            counts[part] += self.shapes.counts[shape]
        return max(sorted(counts), key=counts.__getitem__, default=default)


def _form(match: re.Match[str], mark: str) -> _Form | None:
    body = _BODY[mark].fullmatch(match["body"])
    signs = "".join(match[name] or "" for name in ("open", "sign", "late", "close"))
    if not body or signs not in ("", "+", "-", "−", "–", "()"):
        return None
    n_decimals = len(body["part"] or "")
    end = match.end("exponent" if match["exponent"] else "body")
    return _Form(
        n_whole=match["body"].count("0") - n_decimals,
        n_decimals=n_decimals,
        group=body["group"] or "",
        exponent=match["exponent"] or "",
        negative=signs not in ("", "+"),
        frame=match.string[: match.start("body")] + "{}" + match.string[end:],
        unit=((match["prefix"] or "") + (match["suffix"] or "")).strip(),
    )
