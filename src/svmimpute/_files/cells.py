"""Many cells of a text at once, as offsets into its bytes."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Offsets = NDArray[np.int64]

# Cells up to this long are handled as rows of a matrix. No number or date is longer.
WIDEST = 64

_ZERO = ord("0")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MASKS = np.frombuffer(b"".join((b"\xff" * n).ljust(8, b"\0") for n in range(9)), np.uint64)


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
        self.blanks = b" \t".replace(separator.encode(), b"")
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
        moving = np.flatnonzero(self._is_blank[self.bytes[starts - behind]] & (starts != stops))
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
        starts = self.past_blanks(starts, ends, 1)
        return starts, self.past_blanks(ends, starts, -1)

    def cells(self, starts: Offsets, ends: Offsets) -> "Cells":
        """The contents of fields: without their quotes, and without blanks around them."""
        starts, ends = self.trimmed(starts, ends)
        quoted = np.zeros(len(starts), bool)
        if self.quote and self.has_quotes:
            quote = ord(self.quote)
            quoted = (self.bytes[starts] == quote) & (self.bytes[ends - 1] == quote)
            quoted &= ends - starts > 1
            starts, ends = self.trimmed(starts + quoted, ends - quoted)
        return Cells(self, starts, ends, quoted)

    def field(self, content: str, quoted: bool = False) -> str:
        """The field that reads back as `content`."""
        if self.quote is None:
            return content
        if quoted or any(sign in content for sign in (self.separator, self.quote, "\n", "\r")):
            return self.quote + content.replace(self.quote, self.quote * 2) + self.quote
        return content


@dataclass(frozen=True, eq=False)
class Cells:
    """The contents of some fields."""

    text: Text
    starts: Offsets
    ends: Offsets
    quoted: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: np.ndarray | slice) -> "Cells":
        return Cells(self.text, self.starts[which], self.ends[which], self.quoted[which])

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
        strings = self[examples].strings()
        patterns = [string.encode().translate(_DIGITS_TO_ZERO).decode() for string in strings]
        return Shapes(codes, patterns, matrix, (self.ends - self.starts)[examples] <= WIDEST)

    def _matrix(self) -> NDArray[np.uint8]:
        """The first bytes of each cell, padded with zeros to whole 8-byte words."""
        lengths = self.ends - self.starts
        width = min(WIDEST, -(-int(lengths.max(initial=1)) // 8) * 8)
        matrix = sliding_window_view(self.text.bytes, width)[self.starts]
        for index, words in enumerate(matrix.view(np.uint64).T):
            words &= _MASKS[np.clip(lengths - 8 * index, 0, 8)]
        return matrix

    def _group(self, matrix: NDArray[np.uint8]) -> tuple[Offsets, Offsets]:
        """A code for each distinct row, and one row for each code. Long cells stand alone."""
        words = matrix.view(np.uint64)
        own_place = np.where(self.ends - self.starts > WIDEST, self.starts + 1, 0)
        # A doubled quote is one sign in a quoted cell, and two in a bare one.
        extra = (2 * own_place + self.quoted).astype(np.uint64)
        for attempt in itertools.count():
            hashes = np.zeros(len(words), np.uint64)
            for word in (extra, *words.T):
                hashes ^= word
                hashes *= np.uint64(0x9E3779B97F4A7C15 + 2 * attempt)
                hashes ^= hashes >> np.uint64(32)
            distinct, codes = np.unique(hashes, return_inverse=True)
            examples = np.empty(len(distinct), np.int64)
            examples[codes] = np.arange(len(codes))
            twins = examples[codes]
            if np.array_equal(words.take(twins, axis=0), words) and (extra[twins] == extra).all():
                break
        return codes, examples


@dataclass(frozen=True, eq=False)
class Shapes:
    """Cells grouped by pattern, such as `€ 0.000,00` or `00 Jan 0000`.

    A column of a million numbers has a few dozen patterns. Each is parsed once, and the digits of
    all its cells are then read as one matrix.
    """

    codes: Offsets
    patterns: list[str]
    matrix: NDArray[np.uint8]
    is_short: NDArray[np.bool_]

    @cached_property
    def counts(self) -> Offsets:
        """How many cells have each pattern."""
        return np.bincount(self.codes, minlength=len(self.patterns))

    @cached_property
    def rows(self) -> list[Offsets]:
        """The cells that have each pattern."""
        small = self.codes.astype(np.min_scalar_type(len(self.patterns)))
        return np.split(np.argsort(small, kind="stable"), np.cumsum(self.counts)[:-1])

    def digits(self, shape: int) -> NDArray[np.uint8]:
        """The digits of the cells that have one pattern, a row for each cell."""
        cells = self.matrix.take(self.rows[shape], axis=0)
        return cells[:, cells[0] - np.uint8(_ZERO) < 10] - np.uint8(_ZERO)


def whole_numbers(digits: NDArray[np.uint8]) -> Offsets:
    """Each row of up to 18 digits as a number."""
    numbers = np.zeros(len(digits), np.int64)
    for digit in digits.T:
        numbers *= 10
        numbers += digit
    return numbers
