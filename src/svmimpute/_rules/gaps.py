"""For draws: the small gap that a rule leaves between large quantities, as a column of its own.

A discharge follows its admission by days, in a table that spans years. A model of the date cannot
see so fine a difference, but a model of the stay can, and the date then follows from a sum.
"""

from dataclasses import replace

import numpy as np

from .._coded import CodedTable, Plan, Shift
from .._coded.table import InputLists
from .._table import Coding
from .._types import Floats
from .atoms import Comparison, Rule
from .book import Rulebook
from .domains import Domain
from .ruled_table import RuledTable
from .shifts import unlimited

_CLOSE = 0.1  # a gap's spread over its columns'. The columns' own models do as well above this
_LOOSE = 0.01  # a tolerance over a column's spread. Below this, to ignore it loses no variance
_FEWEST_ROWS = 20  # observed gaps: fewer would make too coarse a stock of donors


def with_leeway(book: Rulebook) -> Rulebook:
    """Each equality with a wide tolerance as two inequalities, so that it deduces no cell."""
    rules = list(book.rules)
    for i, rule in enumerate(rules):
        atom = rule.equation
        if not isinstance(atom, Comparison) or rule.source == "derived":
            continue
        if atom.tolerance > _LOOSE * _spreads(atom, book).min():
            above = replace(atom, relation="<=", bound=atom.bound + atom.tolerance, tolerance=0.0)
            weights = tuple(-weight for weight in atom.weights)
            below = replace(above, weights=weights, bound=atom.tolerance - atom.bound)
            rules[i] = replace(rule, clauses=((above,), (below,)))
    return Rulebook(tuple(rules), book.domains)


def with_gaps(ruled: RuledTable, plan: Plan) -> tuple[RuledTable, Plan]:
    """The table with such gaps after its own columns, each tied to those by a rule."""
    book, table = ruled.book, ruled.known
    if not (chosen := _narrow_gaps(book, table)):
        return ruled, plan
    rules, domains = list(book.rules), dict(book.domains)
    shifts = dict(table.shifts)
    lists = plan.input_lists
    inputs = [lists.distinct[k] for k in lists.which]
    for g, (order, gaps) in enumerate(chosen, len(table.n_levels)):
        tie = Comparison((*order.columns, g), (*order.weights, 1.0), "==", 0, 0, order.precision)
        rules.append(Rule("", ((tie,),), "found", order.columns[_spreads(order, book).argmax()]))
        domains[g] = Domain.of(Coding(g, "number"), gaps)
        moves = [
            -weight * shift.sizes * table.holes[:, j, None]
            for j, weight in zip(order.columns, order.weights, strict=True)
            if (shift := table.shifts.get(j)) and not shift.levels
        ]
        if moves:  # or else the gap would pull a shifted column back
            shifts[g] = Shift(np.sum(moves, axis=0), (), (-np.inf, np.inf), False, "")
            domains[g] = unlimited(domains[g])
        wider = {id(own): own for own in inputs}
        wider = {key: own + (g,) * ({*order.columns} <= {*own}) for key, own in wider.items()}
        shared = set.intersection(*(set(inputs[j]) for j in order.columns))
        inputs = [*(wider[id(own)] for own in inputs), tuple(sorted(shared))]
    skipped = table.not_applicable
    if skipped is not None:
        either = (skipped[:, order.columns].any(axis=1) for order, _ in chosen)
        skipped = np.column_stack([skipped, *either])
    wide = replace(
        table,
        values=np.column_stack([table.values, *(gaps for _, gaps in chosen)]),
        n_levels=table.n_levels + (0,) * len(chosen),
        not_applicable=skipped,
        shifts=shifts,
    )
    return RuledTable(Rulebook(tuple(rules), domains), wide), replace(
        plan, inputs=InputLists(inputs)
    )


def _narrow_gaps(book: Rulebook, table: CodedTable) -> list[tuple[Comparison, Floats]]:
    """The narrowest first, and none among columns that are tied together already."""
    found = []
    for order, *others in (clause for rule in book.rules for clause in rule.clauses):
        if others or not isinstance(order, Comparison) or len(order.columns) < 2 or order.deduces:
            continue
        gaps = -(table.values[:, order.columns] * order.weights).sum(axis=1)
        seen = gaps[~np.isnan(gaps)] / _spreads(order, book).max()
        holed = table.holes[:, order.columns].any()
        if holed and len(seen) >= _FEWEST_ROWS and 0 < seen.std() < _CLOSE:
            found.append((float(seen.std()), order, gaps))
    linked: dict[int, set[int]] = {}

    def link(columns: set[int]) -> None:
        joined = columns.union(*(linked.get(j, ()) for j in columns))
        linked.update(dict.fromkeys(joined, joined))

    for j, sources in book.leaders.items():
        link({j, *sources})
    chosen = []
    for _, order, gaps in sorted(found, key=lambda entry: entry[0]):
        if not set(order.columns) <= linked.get(order.columns[0], set()):
            link(set(order.columns))
            chosen.append((order, gaps))
    return chosen


def _spreads(atom: Comparison, book: Rulebook) -> Floats:
    """Of each of its terms."""
    return np.abs(atom.weights) * [book.domains[j].spread for j in atom.columns]
