"""The user's rules and derived columns: read, checked, and joined with the rules that are found."""

import ast
import graphlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from .._coded import CodedTable, Plan
from .._options import Controls
from .._panels import Ties
from .._runtime.caller import warn
from .._table import Schema
from .._text import listing
from .._types import Floats
from .atoms import Formula, Rule
from .book import Rulebook
from .contradictions import check_consistent
from .domains import PRINTING_ERROR
from .finding import find_rules
from .parsing import parse_derived, parse_rule
from .syntax import RuleError, read
from .vocabulary import Vocabulary

_LEAST_EVIDENCE = 12.0  # about what the searches ask of a rule in a narrow table
_EXACT = 1e-9  # relative; well above the rounding of a long formula
_ROWS_TO_SHOW_IT = 5  # fewer may be exact by chance


def _holds_in_enough_groups(found: Rule, ties: Ties) -> bool:
    """Among columns that are constant within groups, a group's rows are one piece of evidence."""
    share = ties.share_of_groups(found.columns)
    return share == 1 or found.evidence * share > _LEAST_EVIDENCE


def _as_exact_as_observed(rule: Rule, values: Floats, vocabulary: Vocabulary) -> Rule:
    """A formula allows for values that were printed with six digits, unless these were not.

    Whole sources keep the allowance, since they can seldom meet a given ratio more closely.
    """
    formula = rule.equation
    if not isinstance(formula, Formula) or formula.precision != PRINTING_ERROR:
        return rule
    misses = np.abs(formula.excess(values))
    kept = formula.holds(values)
    exact = misses[kept] <= _EXACT * np.abs(values[kept, formula.columns[0]])
    whole = all(vocabulary.domain(j).whole for j in formula.columns[1:])
    if whole or len(exact) < _ROWS_TO_SHOW_IT or not exact.all():
        return rule
    return replace(rule, clauses=((replace(formula, precision=_EXACT),),))


def names_in(controls: Controls) -> set[str]:
    """The names that the rules use, so that those columns are coded even if nothing else is."""
    names = {str(name) for name in controls.derived or {}}
    for text in (*controls.rule_texts, *(controls.derived or {}).values()):
        with suppress(RuleError, RecursionError):  # it is reported when the rule is parsed
            statement = read(text)
            nodes = (
                node for node in statement.nodes() if isinstance(node, ast.Name | ast.Attribute)
            )
            names |= {name for node in nodes if (name := statement.name(node)) is not None}
    return names | {name[1:] for name in names if re.fullmatch(r"x\d+", name)}  # as in an array


@dataclass(frozen=True, eq=False)
class Declared:
    """What the user asks of one table's rules."""

    schema: Schema
    rules: tuple[Rule, ...]
    finding: bool

    @classmethod
    def of(cls, controls: Controls, schema: Schema, table: CodedTable) -> "Declared":
        """Refuse a rule that cannot be read or kept, and rules that contradict each other."""
        vocabulary = Vocabulary(schema, table.values)
        derived = [
            parse_derived(name, text, vocabulary) for name, text in (controls.derived or {}).items()
        ]
        parsed = [parse_rule(text, vocabulary) for text in dict.fromkeys(controls.rule_texts)]
        conditions = {rule: condition for rule, condition in parsed if condition}
        rules = (*_sources_first(derived), *(rule for rule, _ in parsed if rule.clauses))
        rules = tuple(_as_exact_as_observed(rule, table.values, vocabulary) for rule in rules)
        check_consistent(_book(rules, vocabulary), conditions, table.values)
        if vocabulary.unseen:
            absent = (f"{value!r} in {name!r}" for name, value in dict.fromkeys(vocabulary.unseen))
            warn(f"The rules list levels that no row holds: {listing(absent)}. Check the spelling.")
        return cls(schema, rules, bool(controls.find_rules))

    def book(self, table: CodedTable, plan: Plan, ahead: bool = False) -> Rulebook:
        """These and the found rules; with `ahead`, also those that only later rows could need."""
        vocabulary, found = Vocabulary(self.schema, table.values), []
        if self.finding:
            every = np.arange(len(table.n_levels))
            fillable = np.isin(every, self.schema.fillable)
            holed = fillable & table.holes.any(axis=0)
            found = find_rules(table, vocabulary, holed, every)
            if ahead:  # apart, so that this table's own fills are the same either way
                found += find_rules(table, vocabulary, fillable, every[~holed])
            ties = Ties.of(table, {j for rule in found for j in rule.columns})
            found = [rule for rule in found if _holds_in_enough_groups(rule, ties)]
        rules = (*self.rules, *(rule for rule in found if self._is_usable(rule, table, plan)))
        # A rule may make a follow-up apply, which then needs a value.
        follow_ups = [c.follow_up for c in table.conditions if c.follow_up is not None and rules]
        return _book(rules, vocabulary, follow_ups)

    def _is_usable(self, found: Rule, table: CodedTable, plan: Plan) -> bool:
        """Not if it says again what is declared, or reads a column that `inputs` keeps out."""
        columns = set(found.columns)
        alike = [rule for rule in self.rules if columns == set(rule.columns)]
        if any(
            rule.equation or rule.source == "derived" or rule.meaning == found.meaning
            for rule in alike
        ):
            return False
        if table.keys is not None and not found.equation and columns & set(table.keys.columns):
            return False  # what is constant in a group is copied, and that is better founded
        filled = columns.intersection(self.schema.fillable)
        return all(columns <= {j, *plan.inputs[j]} for j in filled)


def _book(rules: tuple[Rule, ...], vocabulary: Vocabulary, others: Iterable[int] = ()) -> Rulebook:
    columns = sorted({*others, *(j for rule in rules for j in rule.columns)})
    return Rulebook(rules, {j: vocabulary.domain(j) for j in columns})


def _sources_first(derived: Iterable[Rule]) -> list[Rule]:
    rules = {rule.subject: rule for rule in derived}
    graph = {j: [k for k in rule.columns if k != j and k in rules] for j, rule in rules.items()}
    try:
        return [rules[j] for j in graphlib.TopologicalSorter(graph).static_order()]
    except graphlib.CycleError as error:
        circle = " and ".join(repr(rules[j].text) for j in error.args[1][1:])
        raise ValueError(
            f"derived= goes round in a circle: {circle}. Keep one, or give them in rules=."
        ) from None
