"""A report's sentences and tables, shared by its text and its HTML."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .facts import ColumnReport

if TYPE_CHECKING:
    from .report import Report

CAVEAT = (
    "Errors are measured on observed cells that were held out. "
    "The holes may differ from those cells, so read the errors as estimates."
)
_UNSETTLED = 1.2
_NAMES_LISTED = 20


@dataclass(frozen=True)
class Table:
    """Cells as text, with one row for each of `columns`."""

    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    columns: list[ColumnReport]
    words: tuple[int, ...]
    """The places of the cells that hold words, which align left."""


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
        ends = [number(c.chains.r_hat if c.chains else math.nan) for c in columns]
        rows = [(*start, end) for start, end in zip(starts, ends, strict=True)]
        return Table((*header, "R-hat"), rows, columns, (0, 1))
    rows = [
        (*start, strategy(c), c.metric, number(c.error), number(c.baseline_error), verdict(c))
        for start, c in zip(starts, columns, strict=True)
    ]
    more = ("strategy", "measure", "error", "mean/mode", "against it")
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


def cautions(report: "Report") -> list[str]:
    """What a reader should know before trusting the fills."""
    groups: dict[str, list[Hashable]] = defaultdict(list)
    for column in report.columns:
        if column.strategy == "baseline":
            reason = (
                f", as {column.note[0].lower()}{column.note[1:].rstrip('.')}" if column.note else ""
            )
            groups[f"Filled with the {column.baseline}{reason}"].append(column.name)
        elif column.no_better:
            groups[f"No better than the {column.baseline} in validation"].append(column.name)
        elif column.strategy == "linear":
            advice = "no model was fitted (name them in columns= when fitting)"
            groups[f"Filled from linear relations only, as {advice}"].append(column.name)
        if column.chains is not None and column.chains.r_hat > _UNSETTLED:
            advice = "look at their traces, and raise max_iter= if they drift"
            groups[f"Chains disagree (R-hat over {_UNSETTLED}); {advice}"].append(column.name)
        if column.looks_like_codes:
            advice = "if they are category codes, name them in categorical="
            groups[f"Few whole numbers, treated as quantities; {advice}"].append(column.name)
    return [f"{start}: {listing(names)}." for start, names in groups.items()]


def skipped(report: "Report") -> list[str]:
    """The columns that were not filled, by reason."""
    groups: dict[str, list[str]] = defaultdict(list)
    for column in report.columns:
        if column.skipped and (column.holes or not column.kind):
            holes = f" ({count(column.holes, 'hole')})" * bool(column.holes)
            groups[column.skipped].append(show(column.name) + holes)
        if column.not_applicable:
            cells = count(column.not_applicable, "cell")
            groups["is left as it is where not applicable"].append(f"{show(column.name)} ({cells})")
    return [
        f"{listing(names, len(names))}: {'each ' * (len(names) > 1)}{reason}."
        for reason, names in groups.items()
    ]


def as_text(report: "Report") -> str:
    parts = [textwrap.fill(headline(report), 100)]
    if (table := overview(report)).rows:
        parts.append(_aligned(table))
    if (table := candidates(report)).rows:
        parts.append(f"Errors of the strategies tried:\n{_aligned(table)}")
    for title, lines in (("Take care", cautions(report)), ("Skipped", skipped(report))):
        if lines:
            items = (textwrap.fill(f"- {line}", 100, subsequent_indent="  ") for line in lines)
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
