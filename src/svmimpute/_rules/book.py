"""A table's rules, and what follows from how they share columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .._types import Floats, Indices
from .atoms import Dependency, Rule
from .domains import Domain
from .restriction import Restriction
from .system import System

_SLIPS, _SLIP_SHARE = 2, 0.01  # so many rows, or this share of them, may just be mistyped


@dataclass(frozen=True, eq=False)
class Rulebook:
    rules: tuple[Rule, ...] = ()
    """Derived columns, each after its sources; then the declared rules; then the found ones."""
    domains: Mapping[int, Domain] = field(default_factory=dict)
    """For each column that a rule reads, and each follow-up question."""

    @cached_property
    def columns(self) -> Indices:
        return np.array(sorted(self.domains), np.intp)

    @cached_property
    def systems(self) -> list[System]:
        """The rules in sets that share no column, so that each is kept on its own."""
        sets: list[tuple[set[int], list[int]]] = []
        for i, rule in enumerate(self.rules):
            joined = [
                (columns, own) for columns, own in sets if not columns.isdisjoint(rule.columns)
            ]
            sets = [each for each in sets if each not in joined]
            columns = set(rule.columns).union(*(columns for columns, _ in joined))
            sets.append((columns, sorted([i, *(k for _, own in joined for k in own)])))
        return [System({i: self.rules[i] for i in own}, self.domains) for _, own in sets]

    @cached_property
    def restriction(self) -> Restriction:
        return Restriction(self.rules, self.followers)

    @cached_property
    def restricted_levels(self) -> list[int]:
        """The categories whose levels a rule restricts."""
        return [j for j in self.restriction.entries if self.domains[j].category]

    @cached_property
    def leaders(self) -> dict[int, set[int]]:
        """For one column of each equality, those that it is worked out from, at any remove.

        A chain that drew each of them given all the others could never leave its start.
        """
        leaders: dict[int, set[int]] = {}
        pairs = {r.columns for r in self.rules if _is_dependency(r)}
        for rule in self.rules:
            mutual = _is_dependency(rule) and rule.columns[::-1] in pairs
            if not (rule.source == "derived" or rule.equation or mutual):
                continue
            for j in sorted(rule.columns, key=lambda j: self._aptness(rule, j)):
                sources = set(rule.columns) - {j}
                sources = sources.union(*(leaders.get(k, ()) for k in sources))
                if j not in leaders and j not in sources:
                    leaders = {k: own | sources if j in own else own for k, own in leaders.items()}
                    leaders[j] = sources
                    break
        return leaders

    def refuted(self, values: Floats) -> dict[Rule, int]:
        """The found rules that too many of these rows break, each with the number that do."""
        most = max(_SLIPS, _SLIP_SHARE * len(values))
        found = (rule for rule in self.rules if rule.source == "found" and len(values) > most)
        return {rule: n for rule in found if (n := int(rule.broken(values).sum())) > most}

    def followers(self, column: int) -> set[int]:
        return {j for j, sources in self.leaders.items() if column in sources}

    def _aptness(self, rule: Rule, j: int) -> tuple[bool, bool, float]:
        """The column that stands alone follows; or else the widest, which best takes up a slack."""
        return j != rule.subject, self.domains[j].category, -self.domains[j].spread


def _is_dependency(rule: Rule) -> bool:
    return isinstance(rule.clauses[0][0], Dependency)
