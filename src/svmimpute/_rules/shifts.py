"""For shifted draws: a delta makes the holes unlike the observed rows, whose limits then go."""

import math
from collections.abc import Mapping
from dataclasses import replace

from .._coded import Shift
from .atoms import Comparison
from .book import Rulebook
from .domains import Domain


def open_to_shifts(book: Rulebook, shifts: Mapping[int, Shift]) -> Rulebook:
    """Without the found orders that a shift pushes against, and the extremes of its column."""

    def bars(atom: object) -> bool:
        return (
            isinstance(atom, Comparison)
            and not atom.deduces
            and any(
                (weight * shifts[j].sizes > 0).any()
                for j, weight in zip(atom.columns, atom.weights, strict=True)
                if j in shifts and not shifts[j].levels
            )
        )

    if not shifts:
        return book
    rules = []
    for rule in book.rules:
        kept = tuple(clause for clause in rule.clauses if not all(map(bars, clause)))
        if rule.source != "found" or len(kept) == len(rule.clauses):
            rules.append(rule)
        elif kept:
            rules.append(replace(rule, clauses=kept, text=f"{rule.text}, but for delta="))
    domains = {j: unlimited(own) if j in shifts else own for j, own in book.domains.items()}
    return Rulebook(tuple(rules), domains)


def unlimited(domain: Domain) -> Domain:
    return replace(domain, least=-math.inf, most=math.inf, signed=True)
