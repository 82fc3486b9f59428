"""Many cells of a text at once, as offsets into its bytes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._types import Mask

Offsets = NDArray[np.int64]

# Cells up to this long are handled as rows of a matrix. No number or date is longer.
WIDEST = 64

_ZERO = ord("0")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MASKS = 255 * np.tri(WIDEST + 1, WIDEST, -1, np.uint8)


class Text:
    """UTF-8 text with its separator and quote."""

    def __init__(self, content: bytes, separator: str, quote: str | None) -> None:
        self.size = len(content)
        # A line break ends the last line, and the padding lets any cell be read WIDEST bytes wide.
        self.data = b"".join([content, b"\n", bytes(WIDEST)])
        self.bytes = np.frombuffer(self.data, np.uint8)
        self.separator = separator
        self.quote = quote
        self.has_quotes = quote is not None and quote.encode() in content
        # Fixed-width exports pad with NUL.
        self.blanks = b" \t\0".replace(separator.encode(), b"")
        self._has_blanks = any(blank in content for blank in self.blanks)
        self._is_blank = np.isin(np.arange(256), list(self.blanks))

    def line_of(self, offset: int) -> int:
        """The line, from 1, that holds a byte."""
        feeds, returns, both = (self.data.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
        return feeds + returns - both + 1

    @cached_property
    def line_starts(self) -> Offsets:
        """The offset at which each line starts."""
        here, after = self.bytes[: self.size], self.bytes[1 : self.size + 1]
        ends_line = (here == ord("\n")) | ((here == ord("\r")) & (after != ord("\n")))
        return np.concatenate([[0], np.flatnonzero(ends_line) + 1])

    def past_blanks(self, starts: Offsets, stops: Offsets, step: int) -> Offsets:
        """Move each start over blanks, forwards or backwards, at most as far as its stop."""
        behind = 1 if step < 0 else 0
        moved = starts.copy()
        moving = np.flatnonzero((self.bytes.take(starts - behind) <= ord(" ")) & (starts != stops))
        moving = moving[self._is_blank[self.bytes[starts[moving] - behind]]]
        for _ in range(WIDEST):
            if not len(moving):
                break
            moved[moving] += step
            here = moved[moving]
            moving = moving[self._is_blank[self.bytes[here - behind]] & (here != stops[moving])]
        for cell in moving:
            rest = self.data[slice(*sorted((moved[cell], stops[cell])))][::step]
            moved[cell] += step * (len(rest) - len(rest.lstrip(self.blanks)))
        return moved

    def trimmed(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """The spans without the blanks at either end."""
        if not self._has_blanks:
            return starts, ends
        starts = self.past_blanks(starts, ends, 1)
        return starts, self.past_blanks(ends, starts, -1)

    def cells(self, starts: Offsets, ends: Offsets) -> "TextCells":
        """The contents of fields: without their quotes, and without blanks around them."""
        starts, ends = self.trimmed(starts, ends)
        quoted = np.zeros(len(starts), bool)
        if self.quote and self.has_quotes:
            quote = ord(self.quote)
            quoted = (self.bytes[starts] == quote) & (self.bytes[ends - 1] == quote)
            quoted &= ends - starts > 1
            starts, ends = self.trimmed(starts + quoted, ends - quoted)
        return TextCells(self, starts, ends, quoted)

    def needs_quotes(self, content: str) -> bool:
        """Whether `content` holds a sign that would cut a field short."""
        return any(sign in content for sign in (self.separator, self.quote or "\n", "\n", "\r"))

    def field(self, content: str, quoted: bool = False) -> str:
        """The field that reads back as `content`."""
        if not (quoted or self.needs_quotes(content)):
            return content
        if self.quote is None:
            raise ValueError(f"The fill {content!r} needs quotes, which --quote none rules out.")
        return self.quote + content.replace(self.quote, self.quote * 2) + self.quote


@dataclass(frozen=True, eq=False)
class TextCells:
    """The contents of some fields."""

    text: Text
    starts: Offsets
    ends: Offsets
    quoted: Mask

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: np.ndarray | slice) -> "TextCells":
        if isinstance(which, np.ndarray) and which.dtype == bool:
            which = np.flatnonzero(which)  # several times faster than three masks
        return TextCells(self.text, self.starts[which], self.ends[which], self.quoted[which])

    def strings(self) -> list[str]:
        """Each cell as a string."""
        data, quote = self.text.data, self.text.quote or ""
        spans = zip(self.starts.tolist(), self.ends.tolist(), self.quoted.tolist(), strict=True)
        return [
            data[start:end].decode().replace(quote * 2, quote)
            if quoted
            else data[start:end].decode()
            for start, end, quoted in spans
        ]

    def tally(self) -> Counter[str]:
        """How often each string comes."""
        codes, strings = self.distinct()
        counts: Counter[str] = Counter()
        for string, count in zip(strings, np.bincount(codes).tolist(), strict=True):
            counts[string.strip()] += count
        return counts

    def line(self, cell: int) -> int:
        """The line on which a cell starts."""
        return self.text.line_of(int(self.starts[cell]))

    def distinct(self) -> tuple[Offsets, list[str]]:
        """For each cell, an index into a list of strings, in which most repeats are merged."""
        codes, examples = self._group(self._matrix())
        return codes, self[examples].strings()

    def shapes(self) -> "Shapes":
        """The cells grouped by what they look like when every digit is 0."""
        matrix = self._matrix()
        zeroed = np.frombuffer(matrix.tobytes().translate(_DIGITS_TO_ZERO), np.uint8)
        codes, examples = self._group(zeroed.reshape(matrix.shape))
        return Shapes(codes, self[examples], matrix)

    def _matrix(self) -> NDArray[np.uint8]:
        """The first bytes of each cell, padded with zeros to whole 8-byte words."""
        lengths = self.ends - self.starts
        width = min(WIDEST, -(-int(lengths.max(initial=1)) // 8) * 8)
        data = self.text.data
        from_each_byte = np.ndarray(len(data) - width + 1, f"V{width}", data, strides=(1,))
        matrix = from_each_byte[self.starts].view(np.uint8).reshape(-1, width)
        matrix &= _MASKS[:, :width].take(lengths, axis=0, mode="clip")
        return matrix

    def _group(self, matrix: NDArray[np.uint8]) -> tuple[Offsets, Offsets]:
        """A code for each distinct row, and one row for each code. Long cells stand alone."""
        keys = [*matrix.view(np.uint64).T]
        if self.quoted.any():
            # A doubled quote is one sign in a quoted cell, and two in a bare one.
            keys.append(self.quoted)
        if matrix.shape[1] == WIDEST:
            is_long = self.ends - self.starts > WIDEST
            keys.append(np.where(is_long, self.starts + 1, 0).astype(np.uint64))
        twins = _twins(keys)
        examples = np.flatnonzero(twins == np.arange(len(twins)))
        codes = np.empty(len(twins), np.int64)
        codes[examples] = np.arange(len(examples))
        return codes[twins], examples


def _twins(keys: list[np.ndarray], attempt: int = 0) -> Offsets:
    """For each row one row with the same keys, the same for all of them.

    Rows are hashed into slots, and one row keeps each slot. Those that differ from it try again.
    """
    n_rows = len(keys[0])
    hashes = np.zeros(n_rows, np.uint64)
    for key in keys:
        hashes ^= hashes >> np.uint64(32)
        hashes ^= key
        hashes *= np.uint64(pow(0x9E3779B97F4A7C15, attempt + 1, 2**64))
    bits = n_rows.bit_length() + 1
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    keepers = np.empty(2**bits, np.int64)
    keepers[slots] = np.arange(n_rows)
    twins = keepers[slots]
    others = np.flatnonzero(np.logical_or.reduce([key[twins] != key for key in keys]))
    if len(others):
        twins[others] = others[_twins([key[others] for key in keys], attempt + 1)]
    return twins


@dataclass(frozen=True, eq=False)
class Shapes:
    """Cells grouped by pattern, such as `€ 0.000,00` or `00 Jan 0000`.

    A column of a million numbers has a few dozen patterns. Each is parsed once, and the digits of
    all its cells are then read as one matrix.
    """

    codes: Offsets
    examples: TextCells
    """One cell of each pattern."""
    matrix: NDArray[np.uint8]

    def patterns(self, shapes: Offsets) -> dict[int, str]:
        """Some of the patterns as strings. Free text has as many as it has cells."""
        strings = (
            text.encode().translate(_DIGITS_TO_ZERO) for text in self.examples[shapes].strings()
        )
        return dict(zip(shapes.tolist(), (text.decode().strip() for text in strings), strict=True))

    @cached_property
    def lengths(self) -> Offsets:
        """Each pattern's length in bytes."""
        return self.examples.ends - self.examples.starts

    @cached_property
    def counts(self) -> Offsets:
        """How many cells have each pattern."""
        return np.bincount(self.codes, minlength=len(self.examples))

    @cached_property
    def _grouped(self) -> tuple[Offsets, Offsets]:
        small = self.codes.astype(np.min_scalar_type(len(self.examples)))
        return np.argsort(small, kind="stable"), np.cumsum(self.counts)

    def rows(self, shape: int) -> Offsets:
        """The cells that have one pattern."""
        order, ends = self._grouped
        return order[ends[shape] - self.counts[shape] : ends[shape]]

    def digits(self, shape: int) -> NDArray[np.uint8]:
        """The digits of the cells that have one pattern, a row for each cell."""
        cells = self.matrix.take(self.rows(shape), axis=0)
        return cells[:, cells[0] - np.uint8(_ZERO) < 10] - np.uint8(_ZERO)


def whole_numbers(digits: NDArray[np.uint8]) -> Offsets:
    """Each row of up to 18 digits as a number."""
    numbers = np.zeros(len(digits), np.int64)
    for digit in digits.T:
        numbers *= 10
        numbers += digit
    return numbers
