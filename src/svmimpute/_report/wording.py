"""A report's sentences and tables, shared by its text and its HTML."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .._options.settings import BASELINE
from .._panels import INTERPOLATION, SIMPLE_FILLS
from .._text import TextTable, count, listing, number, percent, shorten, show
from . import rules
from .facts import ColumnReport, Summary, Trace

Spell = Callable[[str], str]
"""Respells our own sentences, as the command does to turn keywords into flags."""

_INPUT_LISTS = 8  # a wide table has one for each column

CAVEAT = (
    "Errors are measured on observed cells that were held out. "
    "The holes may differ from those cells, so read the errors as estimates."
)


@dataclass(frozen=True)
class Remark:
    """Something that is true of each of some columns."""

    text: str
    names: str


def headline(summary: Summary) -> str:
    filled = [column for column in summary.columns if column.holes and not column.skipped]
    left = sum(column.holes for column in summary.columns if column.skipped)
    size = f"{count(summary.n_rows, 'row')} and {count(len(summary.columns), 'column')}"
    holes = f"{count(sum(c.holes for c in filled), 'hole')} in {count(len(filled), 'column')}"
    if not filled:
        done = "Nothing was filled." if left else "It has no holes."
    elif summary.m:
        done = f"Made {count(summary.m, 'draw')} for each of {holes}."
    else:
        done = f"Filled {holes}."
    return f"The table has {size}. {done}" + f" Left {count(left, 'hole')} unfilled." * bool(left)


def modelled(summary: Summary) -> list[ColumnReport]:
    """The columns that have a model or fills."""
    return [column for column in summary.columns if column.strategy]


def overview(summary: Summary, name: Callable[[str], str] = str) -> TextTable:
    """One row for each of those columns."""
    header: tuple[str, ...] = ("column", "kind", "holes", "share")
    rows = []
    for c in modelled(summary):
        row = [
            name(show(c.name)),
            c.kind,
            f"{c.holes:,}",
            percent(c.holes / max(summary.n_rows, 1)),
        ]
        if summary.m:
            row.append(r_hat(c._trace))
        else:
            row += [strategy(c), c.metric, number(c.error), number(c.baseline_error), verdict(c)]
            row[-1:-1] = [baseline(c)] * by_neighbours(summary)
        rows.append(row)
    if summary.m:
        return TextTable((*header, "R-hat"), rows, words=(0, 1))
    against = ("baseline", "which is") if by_neighbours(summary) else ("mean/mode",)
    more = ("strategy", "metric", "error", *against, "comparison")
    return TextTable((*header, *more), rows, words=(0, 1, 4, 5, 8, 9))


def candidates(summary: Summary) -> TextTable:
    """The error of each strategy that was tried, for the columns where several were."""
    columns = [column for column in summary.columns if len(column.errors) > 2]
    tried = dict.fromkeys(name for c in columns for name in (*c.errors, *c.dropped))
    names = [name for name in tried if name != BASELINE]
    rows = [
        (shorten(show(c.name)), *(number(c.errors.get(n, math.nan)) for n in (*names, BASELINE)))
        for c in columns
    ]
    return TextTable(("column", *names, "mean/mode"), rows, words=(0,))


def cautions(summary: Summary, spell: Spell = str) -> list[Remark]:
    """What a reader should know before trusting the fills, the gravest first."""
    groups: dict[tuple[int, str], list[str]] = defaultdict(list)
    for column in summary.columns:
        for caution in _cautions_on(column):
            groups[caution].append(shorten(show(column.name)))
    remarks = (Remark(spell(text), listing(names)) for (_, text), names in sorted(groups.items()))
    return [*(Remark(*breach) for breach in rules.breaches(summary)), *remarks]


def _cautions_on(column: ColumnReport) -> Iterator[tuple[int, str]]:
    if column.strategy == BASELINE:
        yield 0, f"Filled with the {strategy(column)}" + f", as {column.note}" * bool(column.note)
    elif column.strategy in SIMPLE_FILLS:
        why = column.note or "nothing did better in validation"
        yield 1, f"Filled by {_named(column.strategy, column)}, as {why}"
    elif column.no_better:
        yield 1, f"No better than {the_baseline(column)} in validation"
    elif column.strategy == "linear":
        yield 2, "Filled from linear relations only (naming it in columns= fits a model)"
    if column.missing_codes:
        codes = listing(column.missing_codes)
        yield 0, f"Holds {codes}, not read as a value (missing_values= would have it filled)"
    if column.far_rows:
        word = (column._row_word or "row") + "s" * (len(column.far_rows) > 1)
        rows = f"{word} {listing(column.far_rows)}" + " (counting from 0)" * (not column._row_word)
        yield 1, f"Lies far from all other values in {rows}, so the fills there may be far off"
    if column.never_with:
        others = listing([shorten(show(name)) for name in column.never_with])
        yield 1, f"Never observed in one row with {others}, so their relation is not known"
    if column.looks_like_groups:
        yield 2, "Seems to say which rows belong together (name it in groups= to use that)"
    if column.looks_like_time:
        yield 2, "Seems to order the rows in time (name it in time= to use that)"
    if column.unseen:
        yield 2, "Holds levels not seen in fitting, which were kept and taken as unknown"
    if column._trace is not None and _chains_disagree(column._trace):
        yield 3, "Chains disagree (raise max_iter= if their traces drift)"
    if column.looks_like_codes:
        yield 4, "Few whole numbers, taken as quantities (use categorical= if they are codes)"
    if column.looks_like_numbers:
        yield 4, "Numbers stored as text, taken as categories (convert them if they are quantities)"


def _chains_disagree(trace: Trace) -> bool:
    """Whether R-hat is higher than chance makes it: over 1.5 for 5 sweeps, 1.2 for 20."""
    return trace.r_hat > 1.1 + 2 / trace.mean.shape[1]


def skipped(summary: Summary, spell: Spell = str) -> list[Remark]:
    """The columns that were not filled, by reason."""
    groups: dict[str, list[str]] = defaultdict(list)
    for column in summary.columns:
        if column.skipped and (column.holes or not column.kind):
            holes = f" ({count(column.holes, 'hole')})" * bool(column.holes)
            groups[column.skipped].append(show(column.name) + holes)
        if column.not_applicable:
            cells = count(column.not_applicable, "cell")
            groups["not applicable, so left alone"].append(f"{show(column.name)} ({cells})")
    return [
        Remark(spell(why[0].upper() + why[1:]), ", ".join(names)) for why, names in groups.items()
    ]


def inputs(summary: Summary) -> list[Remark]:
    """What the filled columns were predicted from; nothing, if each used all the others."""
    offered = {column.name for column in summary.columns if column.kind}
    groups: dict[str, list[str]] = defaultdict(list)
    for column in summary.columns:
        if column.holes and column.inputs and offered - {column.name, *column.inputs}:
            groups[listing(shorten(show(name)) for name in column.inputs)].append(show(column.name))
    remarks = [Remark(listing(names), used) for used, names in groups.items()]
    if more := sum(len(names) for names in list(groups.values())[_INPUT_LISTS:]):
        remarks[_INPUT_LISTS:] = [Remark(count(more, "more column"), "see each one's `inputs`")]
    return remarks


def as_text(summary: Summary, spell: Spell = str) -> str:
    parts = [textwrap.fill(headline(summary), 100)]
    if (table := overview(summary, shorten)).rows:
        parts.append(table.as_text())
    if (table := candidates(summary)).rows:
        parts.append(
            f"Errors of the strategies tried (only the best was tuned):\n{table.as_text()}"
        )
    if (table := rules.table(summary)).rows:
        parts.append(f"{textwrap.fill(spell(rules.lead_in(summary)), 100)}\n{table.as_text()}")
    for title, remarks in (
        ("Take care", cautions(summary, spell)),
        ("Skipped", skipped(summary, spell)),
        ("Predicted from only some columns", inputs(summary)),
    ):
        if remarks:
            lines = (f"- {remark.text}: {remark.names}" for remark in remarks)
            items = (
                textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False)
                for line in lines
            )
            parts.append("\n".join([f"{title}:", *items]))
    if validated(summary):
        parts.append(textwrap.fill(CAVEAT, 100))
    return "\n\n".join(parts)


def validated(summary: Summary) -> bool:
    return any(math.isfinite(column.error) for column in summary.columns)


def baseline(column: ColumnReport) -> str:
    """The simple fill that this column's is compared with."""
    return fill_name(column.baseline, column)


def the_baseline(column: ColumnReport) -> str:
    return _named(column.baseline, column)


def by_neighbours(summary: Summary) -> bool:
    """Whether some column has interpolation or its group's mean to beat."""
    return any(name in column.errors for column in summary.columns for name in SIMPLE_FILLS)


def strategy(column: ColumnReport) -> str:
    return fill_name(column.strategy, column)


def fill_name(name: str, column: ColumnReport) -> str:
    """A strategy's name. A category has a mode where a number has a mean."""
    if name != BASELINE and name not in SIMPLE_FILLS:
        return name
    name = "mean" if name == BASELINE else name
    return name.replace("mean", "mode") if column.kind == "category" else name


def _named(name: str, column: ColumnReport) -> str:
    return "the " * (name != INTERPOLATION) + fill_name(name, column)


def verdict(column: ColumnReport) -> str:
    if column.no_better:
        return "no better"
    if math.isnan(column.relative_error):
        return "not validated" if math.isnan(column.error) else "no better"
    return f"{min(1 - column.relative_error, 0.99 if column.error else 1):.0%} lower"


def r_hat(trace: Trace | None) -> str:
    return "-" if trace is None or math.isnan(trace.r_hat) else f"{trace.r_hat:.2f}"
