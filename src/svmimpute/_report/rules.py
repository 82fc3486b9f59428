"""What the rules did to a table's fills: the facts, and their sentences."""

from dataclasses import replace

from .._rules import RuledTable
from .._text import TextTable, count, listing, shorten, show
from .._types import Floats
from .facts import RuleReport, Summary

_ROWS_NAMED = 10
_FOUND_LISTED = 10
_TEXT_LENGTH = 400  # a rule is there to be copied, so only a very long one is cut


def with_rules(summary: Summary, ruled: RuledTable, values: Floats) -> Summary:
    """The summary with its rules. `values` are the filled rows, or one draw of them."""
    if not ruled.book.rules:
        return summary
    broken, reports = ruled.broken(values), []
    for i, rule in enumerate(ruled.book.rules):
        rows = broken[i].tolist() if i in broken else []
        effects = int(ruled.deduced[i]), 0 if summary.m else int(ruled.moved[i])
        evidence = rule.support, rule.evidence
        named = tuple(rows[:_ROWS_NAMED])
        reports.append(RuleReport(rule.text, rule.source, *evidence, *effects, len(rows), named))
    return replace(summary, rules=tuple(reports))


def added(one: RuleReport, other: RuleReport) -> RuleReport:
    """What a rule did in two parts of a table together."""
    return replace(
        one,
        deduced=one.deduced + other.deduced,
        moved=one.moved + other.moved,
        broken=one.broken + other.broken,
        rows=(*one.rows, *other.rows)[:_ROWS_NAMED],
    )


def ranked(summary: Summary) -> list[RuleReport]:
    """The declared rules as they were given, and then the found ones by what they changed."""
    found = [rule for rule in summary.rules if rule.source == "found"]
    found.sort(key=lambda rule: (-rule.deduced - rule.moved, -rule.evidence))
    return [rule for rule in summary.rules if rule.source != "found"] + found


def listed(summary: Summary) -> list[RuleReport]:
    """The declared rules, and the found ones that mattered most."""
    rules = ranked(summary)
    found = [r for r in rules if r.source == "found" and (summary.m or r.deduced or r.moved)]
    return [rule for rule in rules if rule.source != "found"] + found[:_FOUND_LISTED]


def table(summary: Summary) -> TextTable:
    header = ("basis", "cells deduced", *["rows moved"] * (not summary.m), "rule")
    rows = [
        (
            f"held in {count(r.support, 'row')}" if r.source == "found" else r.source,
            f"{r.deduced:,}",
            *[f"{r.moved:,}"] * (not summary.m),
            shorten(show(r.text), _TEXT_LENGTH),
        )
        for r in listed(summary)
    ]
    return TextTable(header, rows, words=(0, len(header) - 1))


def lead_in(summary: Summary) -> str:
    found = sum(rule.source == "found" for rule in summary.rules)
    unlisted = len(summary.rules) - len(listed(summary))
    deduced = count(sum(rule.deduced for rule in summary.rules), "cell")
    text = f"Rules settled {deduced}."
    if found:
        text += f" Found {count(found, 'rule')} that no observed row breaks"
        text += (
            f", {unlisted:,} not listed" * bool(unlisted) + " (find_rules=False turns this off)."
        )
    return text


def breaches(summary: Summary) -> list[tuple[str, str]]:
    """For each declared rule that some rows cannot keep, a sentence and those rows."""
    found = []
    for rule in summary.rules:
        if rule.broken:
            more = f" and {rule.broken - len(rule.rows):,} more" * (rule.broken > len(rule.rows))
            word = (rule._row_word or "row") + "s" * (rule.broken > 1)
            rows = f"{word} {listing(rule.rows)}{more}" + " (counting from 0)" * (
                not rule._row_word
            )
            text = shorten(show(rule.text), _TEXT_LENGTH)
            found.append(
                (f"The observed cells of {count(rule.broken, 'row')} break {text!r}", rows)
            )
    return found
