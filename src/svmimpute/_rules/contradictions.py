"""Refuse declared rules that no row could keep, and name the fewest that show it."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from .._text import shorten
from .._types import Floats
from .atoms import Clause, Rule
from .book import Rulebook
from .domains import Domain
from .programs import is_satisfiable
from .system import Rank, System

_WITNESSES = 2000  # rows in which to look for one that keeps them all, which spares the solver


def check_consistent(
    book: Rulebook, conditions: Mapping[Rule, list[Clause]], values: Floats
) -> None:
    """A rule with a condition also contradicts the others if it alone makes that impossible."""
    for system in book.systems:
        rules = [book.rules[i] for i in np.unique(system.owner[system.owner >= 0])]
        rows = values[:_WITNESSES]
        rows = rows[~np.isnan(rows[:, system.columns]).any(axis=1)]
        rows = rows[~np.any([rule.broken(rows) for rule in rules], axis=0)]
        if not len(rows) and not _can_hold(rules, book.domains):
            raise _error(rules, [], book.domains)
        for rule in rules:
            premise = Rule("", tuple(conditions.get(rule, ())))
            if not (premise.clauses and premise.broken(rows).all()):
                continue
            others = [other for other in rules if other is not rule]
            holds = partial(_can_hold, domains=book.domains)
            if not holds([*rules, premise]) and holds([*others, premise]):
                raise _error(rules, [premise], book.domains)


def _can_hold(rules: Sequence[Rule], domains: Mapping[int, Domain]) -> bool:
    if not rules:
        return True
    system = System(dict(enumerate(rules)), domains)
    return is_satisfiable(system, system.rank == Rank.DECLARED)


def _error(rules: list[Rule], premise: list[Rule], domains: Mapping[int, Domain]) -> ValueError:
    for rule in list(rules):
        fewer = [other for other in rules if other is not rule]
        if not _can_hold([*fewer, *premise], domains):
            rules = fewer
    own = [domains[j] for rule in rules for j in rule.columns if not domains[j].category]
    given = ["bounds="] * any(np.isfinite([d.low, d.high]).any() for d in own)
    given += ["whole numbers"] * any(d.whole for d in own)
    quoted = " and ".join(repr(shorten(rule.text, 200)) for rule in rules)
    said = (
        f"rules {quoted} contradict each other" if len(rules) > 1 else f"rule {quoted} cannot hold"
    )
    where = " wherever the condition is met" * bool(premise)
    limits = (", given " + " and ".join(given)) * bool(given)
    return ValueError(f"The {said}{where}{limits}.")
