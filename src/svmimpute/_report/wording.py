"""A report's sentences and tables, shared by its text and its HTML."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .facts import Chains, ColumnReport

if TYPE_CHECKING:
    from .report import Report

CAVEAT = (
    "Errors are measured on observed cells that were held out. "
    "The holes may differ from those cells, so read the errors as estimates."
)
_NAMES_LISTED = 40


@dataclass(frozen=True)
class Table:
    """Cells as text, with one row for each of `columns`."""

    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    columns: list[ColumnReport]
    words: tuple[int, ...]
    """The places of the cells that hold words, which align left."""


@dataclass(frozen=True)
class Remark:
    """Something that is true of each of some columns."""

    text: str
    names: str


def headline(report: "Report") -> str:
    filled = [column for column in report.columns if column.holes and not column.skipped]
    left = sum(column.holes for column in report.columns if column.skipped)
    size = f"{count(report.n_rows, 'row')} and {count(len(report.columns), 'column')}"
    holes = f"{count(sum(c.holes for c in filled), 'hole')} in {count(len(filled), 'column')}"
    if not filled:
        done = "Nothing was filled." if left else "It has no holes."
    elif report.n_draws:
        done = f"Made {count(report.n_draws, 'draw')} for each of {holes}."
    else:
        done = f"Filled {holes}."
    return f"The table has {size}. {done}" + f" Left {count(left, 'hole')} unfilled." * bool(left)


def overview(report: "Report") -> Table:
    """One row for each column that has a model or fills."""
    columns = [column for column in report.columns if column.strategy]
    starts = [
        (show(c.name), c.kind, f"{c.holes:,}", percent(c.holes / max(report.n_rows, 1)))
        for c in columns
    ]
    header = ("column", "kind", "holes", "share")
    rows: list[tuple[str, ...]]
    if report.n_draws:
        ends = [r_hat(c.chains) for c in columns]
        rows = [(*start, end) for start, end in zip(starts, ends, strict=True)]
        return Table((*header, "R-hat"), rows, columns, (0, 1))
    rows = [
        (*start, strategy(c), c.metric, number(c.error), number(c.baseline_error), verdict(c))
        for start, c in zip(starts, columns, strict=True)
    ]
    more = ("strategy", "measure", "error", "mean/mode", "comparison")
    return Table((*header, *more), rows, columns, (0, 1, 4, 5, 8))


def candidates(report: "Report") -> Table:
    """The error of each strategy that was tried, for the columns where several were."""
    columns = [column for column in report.columns if len({*column.errors, *column.dropped}) > 2]
    tried = dict.fromkeys(name for c in columns for name in (*c.errors, *c.dropped))
    names = [name for name in tried if name != "baseline"]
    rows = [
        (show(c.name), *(number(c.errors.get(name, math.nan)) for name in (*names, "baseline")))
        for c in columns
    ]
    return Table(("column", *names, "mean/mode"), rows, columns, (0,))


def cautions(report: "Report") -> list[Remark]:
    """What a reader should know before trusting the fills, the gravest first."""
    groups: dict[tuple[int, str], list[str]] = defaultdict(list)
    for column in report.columns:
        for caution in _cautions_on(column):
            groups[caution].append(shorten(show(column.name), 32))
    return [Remark(text, listing(names)) for (_, text), names in sorted(groups.items())]


def _cautions_on(column: ColumnReport) -> Iterator[tuple[int, str]]:
    if column.strategy == "baseline":
        yield 0, f"Filled with the {column.baseline}" + f", as {column.note}" * bool(column.note)
    elif column.no_better:
        yield 1, f"No better than the {column.baseline} in validation"
    elif column.strategy == "linear":
        yield 2, "Filled from linear relations only (naming it in columns= fits a model)"
    if column.unseen:
        yield 2, "Holds levels not seen in fitting, which were kept and taken as unknown"
    if column.chains is not None and column.chains.disagree:
        yield 3, "Chains disagree (raise max_iter= if their traces drift)"
    if column.looks_like_codes:
        yield 4, "Few whole numbers, taken as quantities (use categorical= if they are codes)"
    if column.looks_like_numbers:
        yield 4, "Numbers stored as text, taken as categories (convert them if they are quantities)"


def skipped(report: "Report") -> list[Remark]:
    """The columns that were not filled, by reason."""
    groups: dict[str, list[str]] = defaultdict(list)
    for column in report.columns:
        if column.skipped and (column.holes or not column.kind):
            holes = f" ({count(column.holes, 'hole')})" * bool(column.holes)
            groups[column.skipped].append(show(column.name) + holes)
        if column.not_applicable:
            cells = count(column.not_applicable, "cell")
            groups["not applicable, so left alone"].append(f"{show(column.name)} ({cells})")
    return [Remark(why[0].upper() + why[1:], ", ".join(names)) for why, names in groups.items()]


def as_text(report: "Report") -> str:
    parts = [textwrap.fill(headline(report), 100)]
    if (table := overview(report)).rows:
        parts.append(_aligned(table))
    if (table := candidates(report)).rows:
        parts.append(
            f"Errors of the strategies tried (only the best was tuned):\n{_aligned(table)}"
        )
    for title, remarks in (("Take care", cautions(report)), ("Skipped", skipped(report))):
        if remarks:
            lines = (f"- {remark.text}: {remark.names}" for remark in remarks)
            items = (
                textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False)
                for line in lines
            )
            parts.append("\n".join([f"{title}:", *items]))
    if validated(report):
        parts.append(textwrap.fill(CAVEAT, 100))
    return "\n\n".join(parts)


def validated(report: "Report") -> bool:
    return any(math.isfinite(column.error) for column in report.columns)


def strategy(column: ColumnReport) -> str:
    return column.baseline if column.strategy == "baseline" else column.strategy


def verdict(column: ColumnReport) -> str:
    if column.no_better:
        return "no better"
    if math.isnan(column.relative_error):
        return "not validated" if math.isnan(column.error) else "no better"
    return f"{min(1 - column.relative_error, 0.99 if column.error else 1):.0%} lower"


def r_hat(chains: Chains | None) -> str:
    return "-" if chains is None or math.isnan(chains.r_hat) else f"{chains.r_hat:.2f}"


def show(name: Hashable) -> str:
    """A name or a level on one line, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(name))


def shorten(text: str, length: int) -> str:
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


def _aligned(table: Table) -> str:
    rows = [table.header, *((shorten(row[0], 32), *row[1:]) for row in table.rows)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if place in table.words else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )
