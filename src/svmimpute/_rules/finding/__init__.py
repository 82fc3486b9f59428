"""Find the rules that every observed row keeps, and that chance cannot explain.

Three searches read a sample and write what they find as a user would. Each text is then parsed
like a declared one, and checked on all the rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..._coded import CodedTable
from ..._runtime.tasks import check_cancelled
from ..._types import Floats, Indices, Mask
from ..atoms import Formula, Membership, Rule
from ..parsing import parse_rule
from ..vocabulary import Vocabulary
from .equalities import find_equalities
from .fixed_values import find_fixed_values
from .orders import find_orders
from .overlap import Overlap
from .sample import Finding, Sample

_FEWEST_ROWS = 10  # fewer cannot give the evidence that a rule needs
_MOST_ROWS = 4096
"""Enough for a rule that independent columns would break in one row of 300."""
_WIDEST, _NARROWEST = 1024, 128
"""A wide table is searched in blocks of neighbouring columns, so that the cost is linear in them.
With few rows the blocks are narrow, since chance would hide a rule among many columns."""
_SHARED_COLUMNS = 32  # by two blocks, so that a sum of neighbours lies whole in one
_MOST_LOOSE_RULES = 300
"""Of the orders and fixed values, the best founded. Each costs time whenever rows are filled."""
_BATCH_ROWS = 50_000  # bounds the memory of checking a long table


def find_rules(
    table: CodedTable, vocabulary: Vocabulary, wanted: Mask, among: Indices
) -> list[Rule]:
    """The rules among some columns that involve a wanted column."""
    values = table.values if table.weights is None else table.values[table.weights > 0]
    if len(values) < _FEWEST_ROWS or len(among) < 2 or not wanted[among].any():
        return []
    equalities: dict[str, Finding] = {}
    others: dict[str, Finding] = {}
    with np.errstate(all="ignore"):  # values near the ends of a float's range only hide a rule
        for sample in _samples(table, values, vocabulary, wanted, among):
            check_cancelled()
            overlap = Overlap(sample)
            equalities |= {finding.text: finding for finding in find_equalities(sample)}
            for search in (find_fixed_values, find_orders):
                others |= {finding.text: finding for finding in search(sample, overlap)}
        best = sorted(others.values(), key=lambda finding: -finding.evidence)
        findings = [*equalities.values(), *best[:_MOST_LOOSE_RULES]]
        rules = [rule for finding in findings if (rule := _as_rule(finding, vocabulary))]
        pairs = {frozenset(rule.columns) for rule in rules if rule.equation}
        rules = [rule for rule in rules if rule.equation or frozenset(rule.columns) not in pairs]
        for start in range(0, len(values), _BATCH_ROWS):
            rules = [rule for rule in rules if _is_kept(rule, values[start : start + _BATCH_ROWS])]
    return _without_repeats(rules, table.n_levels)


def _samples(
    table: CodedTable, values: Floats, vocabulary: Vocabulary, wanted: Mask, among: Indices
) -> Iterator[Sample]:
    # In random order, since the searches start with the first rows and tables are often sorted.
    rows = np.random.default_rng(0).choice(len(values), min(len(values), _MOST_ROWS), replace=False)
    width = min(max(2 * len(rows), _NARROWEST), _WIDEST)
    starts = range(0, max(len(among) - _SHARED_COLUMNS, 1), width - _SHARED_COLUMNS)
    skipped = table.not_applicable
    always = np.ones(len(wanted), bool) if skipped is None else np.asarray(~skipped.any(axis=0))
    for block in (among[start : start + width] for start in starts):
        if wanted[block].any():
            cells = np.ascontiguousarray(values.take(rows, axis=0).T[block])
            codings = [vocabulary.codings[j] for j in block]
            yield Sample(cells, codings, wanted[block], always[block], len(starts))


def _as_rule(finding: Finding, vocabulary: Vocabulary) -> Rule | None:
    try:
        rule, _ = parse_rule(finding.text, vocabulary)
    except ValueError:  # as when a date is a number plus a constant
        return None
    return replace(rule, source="found", support=finding.support, evidence=finding.evidence)


def _without_repeats(rules: list[Rule], n_levels: tuple[int, ...]) -> list[Rule]:
    """Between two categories, "if a: not b" and "if b: not a" forbid the same pairs of levels."""
    kept, forbidden = [], set[tuple[tuple[int, float], ...]]()
    for rule in rules:
        clause = rule.clauses[0]
        atoms = [
            atom for atom in clause if isinstance(atom, Membership) and n_levels[atom.columns[0]]
        ]
        if len(atoms) == len(clause) == 2:
            failing = (
                [(j, level) for level in range(n_levels[j]) if (level in a.values) != a.inside]
                for a in sorted(atoms, key=lambda atom: atom.columns)
                for j in a.columns
            )
            if (pairs := set(product(*failing))) <= forbidden:
                continue
            forbidden |= pairs
        kept.append(rule)
    return kept


def _is_kept(rule: Rule, values: Floats) -> bool:
    broken = rule.broken(values)
    if isinstance(rule.equation, Formula):  # a ratio says nothing where it divides by zero
        broken &= np.isfinite(rule.equation.excess(values))
    return not broken.any()
