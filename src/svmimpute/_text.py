"""Names, numbers and tables as people read them. A user's text never acts as markup."""

import difflib
import math
from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from html import escape

NAME_LENGTH = 32
_NAMES_LISTED = 40
_COLUMNS_OFFERED = 12


def show(name: Hashable) -> str:
    """A name or a level on one line, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))


def shorten(text: str, length: int = NAME_LENGTH) -> str:
    """Cut out the middle, since long names often differ only at their ends."""
    if len(text) <= length:
        return text
    tail = length // 3
    return f"{text[: length - tail - 1]}…{text[-tail:]}"


def listing(names: Iterable[Hashable], most: int = _NAMES_LISTED) -> str:
    shown = [show(name) for name in names]
    return ", ".join(shown[:most]) + f" and {len(shown) - most} more" * (len(shown) > most)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def number(value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 99.95 <= abs(value) < 1e9 else f"{value:#.3g}"


def not_a_column(keyword: str, name: object, names: Sequence[Hashable]) -> str:
    """The message for an argument that names no column, with the one that may have been meant."""
    close = difflib.get_close_matches(str(name), [n for n in names if isinstance(n, str)])
    shown = ", ".join(map(repr, names[:_COLUMNS_OFFERED]))
    shown += ", ..." * (len(names) > _COLUMNS_OFFERED)
    advice = f"Did you mean {close[0]!r}?" if close else f"The columns are {shown}."
    return f"{keyword} names {name!r}, which is not a column of the table. {advice}"


def for_notebook(html: str) -> str:
    """HTML in which a notebook will not set a name such as $x$ as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


@dataclass(frozen=True)
class TextTable:
    """Cells of plain text under a header."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Container[int]
    """The places of the cells that hold words, which align left. The others hold figures."""

    def as_text(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if place in self.words else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        )

    def as_html(self, rows: Iterable[str] | None = None) -> str:
        """The table, with `rows` from `html_row` if they need more than their text."""
        if rows is None:
            rows = (self.html_row(map(escape, row)) for row in self.rows)
        head = self.html_row(map(escape, self.header), tag="th")
        return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"

    def html_row(self, cells: Iterable[str], style: str = "", tag: str = "td") -> str:
        """One row, from cells that are HTML already."""
        aligned = (
            f'<{tag} style="text-align:{"left" if place in self.words else "right"}">{cell}</{tag}>'
            for place, cell in enumerate(cells)
        )
        return f'<tr class="{style}">{"".join(aligned)}</tr>\n'
