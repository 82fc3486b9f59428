"""From a rule's syntax tree to clauses on a table's coded columns."""

import ast
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise, product
from typing import Any

from .._text import shorten
from .atoms import Atom, Clause, Comparison, Formula, Membership, Rule
from .domains import PRINTING_ERROR, units
from .expressions import Tree, as_linear, columns_in, renumbered
from .quantities import Quantities
from .syntax import RuleError, Statement, read, spell_name
from .vocabulary import Vocabulary

_MOST_CLAUSES = 2000
_RELATIONS: dict[type, str] = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip
_OPPOSITES = {"==": "!=", "<": ">=", "<=": ">", "in": "not in"}
_OPPOSITES |= {opposite: relation for relation, opposite in _OPPOSITES.items()}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def parse_rule(text: str, vocabulary: Vocabulary) -> tuple[Rule, list[Clause]]:
    """The rule, and the clauses of its condition if it has one."""
    with _quoting(f"The rule {shorten(text, 200)!r}"):
        statement = read(text)
        reader = _Reader(statement, vocabulary)
        if statement.fixes:
            key, fixed = (reader.terms.column(node) for node in reader.items(statement.body))
            return Rule(text, ((vocabulary.dependency(key, fixed),),)), []
        if (equation := reader.equation()) is not None:
            return Rule(text, ((equation[0],),), subject=equation[1]), []
        clauses, condition = reader.clauses(statement.body), []
        if statement.condition is not None:
            condition = reader.clauses(statement.condition)
            clauses = _either([reader.clauses(statement.condition, negated=True), clauses])
        if not reader.terms.named:
            raise RuleError("names no column")
        if () in clauses:
            raise RuleError("can never hold")
        if statement.tolerance is not None and not reader.tolerance_used:
            raise RuleError("has 'within', which goes only with an equality between numbers")
        return Rule(text, tuple(clauses)), condition


def parse_derived(name: Any, text: str, vocabulary: Vocabulary) -> Rule:
    """The rule that a column equals an expression, or is true just where a condition is."""
    with _quoting(f"The formula {shorten(text, 200)!r} for {name!r} in derived="):
        statement, column = read(text), vocabulary.find(str(name))
        reader, body = _Reader(statement, vocabulary), statement.body
        if statement.condition is not None or statement.fixes:
            raise RuleError("is a rule and not a formula; give it in rules=")
        clauses: list[Clause]
        if isinstance(body, ast.Compare | ast.BoolOp) or _is_not(body):
            no, yes = vocabulary.false_and_true(column)
            clauses = _either([reader.clauses(body, negated=True), [(yes,)]])
            clauses += _either([reader.clauses(body), [(no,)]])
        else:
            clauses = [(reader.definition(column, reader.terms.tree(body), rounded=True),)]
        if column in reader.terms.named:
            raise RuleError("uses the column that it defines")
        if not reader.terms.named:
            raise RuleError("names no column")
        return Rule(f"{spell_name(name)} == ({text.strip()})", tuple(clauses), "derived", column)


@contextmanager
def _quoting(subject: str) -> Iterator[None]:
    try:
        yield
    except RuleError as error:
        raise ValueError(f"{subject} {error}{'.' * (str(error)[-1] not in '.?')}") from None
    except RecursionError:
        raise ValueError(f"{subject} is nested too deeply.") from None
    except ArithmeticError:
        raise ValueError(f"{subject} divides by zero, or holds too large a number.") from None


def _is_not(node: ast.expr) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _either(alternatives: list[list[Clause]]) -> list[Clause]:
    """Clauses that hold if those of any alternative do. No clause is true; an empty one false."""
    if math.prod(map(len, alternatives)) > _MOST_CLAUSES:
        raise RuleError(f"has over {_MOST_CLAUSES:,} cases; split it into simpler rules")
    return [sum(clauses, ()) for clauses in product(*alternatives)]


def _all(parts: list[list[Clause]]) -> list[Clause]:
    return [clause for part in parts for clause in part]


class _Reader:
    def __init__(self, statement: Statement, vocabulary: Vocabulary) -> None:
        self.statement, self.vocabulary = statement, vocabulary
        self.terms = Quantities(statement, vocabulary)
        self.tolerance_used = False

    def equation(self) -> tuple[Atom, int] | None:
        """The statement and its subject, if the rule is just `column == expression`."""
        body = self.statement.body
        if self.statement.condition is not None or not isinstance(body, ast.Compare):
            return None
        if [type(op) for op in body.ops] != [ast.Eq]:
            return None
        for alone, other in ((body.left, body.comparators[0]), (body.comparators[0], body.left)):
            if self.statement.name(alone) is None or self.terms.is_category(alone):
                continue
            if self.terms.is_literal(other) or self.terms.is_category(other):
                return None
            column, tree = self.terms.column(alone), self.terms.tree(other)
            if columns_in(tree) and column not in columns_in(tree):
                return self.definition(column, tree, rounded=False), column
        return None

    def definition(self, column: int, tree: Tree, rounded: bool) -> Atom:
        """That a column equals a tree. A formula's result may always have been rounded."""
        domain, own = self.vocabulary.domain(column), self.terms.reading(column)
        step, origin, per = units(self.vocabulary.codings[column])
        half_step = 0.5 / domain.grid if domain.grid else 0.0
        given, relative = self.statement.tolerance, self.statement.relative
        if not relative and (weights := as_linear(("+", own, _negative(tree)))) is not None:
            tolerance = half_step * step / per * rounded if given is None else given
            return self._linear(weights, "==", tolerance)
        sources = list(dict.fromkeys(columns_in(tree)))
        if (step, origin, per) != (1, 0, 1):
            tree = ("*", ("+", tree, ("number", Fraction(-origin, per))), ("number", per / step))
        tolerance, precision = half_step, PRINTING_ERROR if domain.precision > 1e-14 else 1e-12
        if given is not None:
            tolerance, precision = (0, given / 100) if relative else (given * per / step, precision)
        places = {j: k + 1 for k, j in enumerate(sources)}
        return Formula((column, *sources), renumbered(tree, places), tolerance, precision)

    def clauses(self, node: ast.expr, negated: bool = False) -> list[Clause]:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self.clauses(operand, not negated)
            case ast.BoolOp(op, values):
                parts = [self.clauses(value, negated) for value in values]
                return _all(parts) if isinstance(op, ast.And) != negated else _either(parts)
            case ast.Compare(left, ops, rights) if all(type(op) in _RELATIONS for op in ops):
                relations = (_RELATIONS[type(op)] for op in ops)
                parts = [
                    self._compare(a, _OPPOSITES[relation] if negated else relation, b)
                    for relation, (a, b) in zip(relations, pairwise([left, *rights]), strict=True)
                ]
                return _either(parts) if negated else _all(parts)
            case ast.Name() | ast.Attribute():
                return [(self.vocabulary.false_and_true(self.terms.column(node))[not negated],)]
            case ast.BinOp(_, ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(ast.Invert()):
                raise RuleError("uses &, | or ~; write and, or and not")
        raise RuleError("is not a comparison with ==, !=, <, <=, >, >= or in")

    def items(self, node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.List | ast.Tuple | ast.Set) and node.elts:
            return node.elts
        raise RuleError("needs a list after 'in', such as ['north', 'south']")

    def _compare(self, left: ast.expr, relation: str, right: ast.expr) -> list[Clause]:
        terms = self.terms
        if relation in ("in", "not in"):
            items, inside = self.items(right), relation == "in"
            if self.statement.name(left) is not None and all(map(terms.is_literal, items)):
                values = [terms.literal(item) for item in items]
                return [(self.vocabulary.membership(terms.column(left), values, inside),)]
            parts = [self._compare(left, "==" if inside else "!=", item) for item in items]
            return _either(parts) if inside else _all(parts)
        if terms.is_literal(left) and not terms.is_literal(right):
            left, relation, right = right, _MIRRORED.get(relation, relation), left
        equality = relation in ("==", "!=")
        if self.statement.name(left) is not None and terms.is_literal(right):
            column, value = terms.column(left), terms.literal(right)
            if terms.is_category(left) and not equality:
                return [(self.vocabulary.ranked(column, _TESTS[relation], value),)]
            if equality and (terms.is_category(left) or self.statement.tolerance is None):
                return [(self.vocabulary.membership(column, [value], relation == "=="),)]
        if terms.is_category(left) and terms.is_category(right):
            pair = terms.column(left), terms.column(right)
            return self.vocabulary.paired(*pair, _TESTS[relation], equality)
        return self._compare_numbers(terms.tree(left), relation, terms.tree(right))

    def _compare_numbers(self, left: Tree, relation: str, right: Tree) -> list[Clause]:
        if relation in (">", ">=", "!="):
            mirrored = self._compare_numbers(right, _MIRRORED.get(relation, "<"), left)
            if relation != "!=":
                return mirrored
            return _either([self._compare_numbers(left, "<", right), mirrored])
        if relation != "==" and (cases := _cases(left, right)) is not None:
            parts = [self._compare_numbers(a, relation, b) for a, b in cases[1]]
            return _all(parts) if cases[0] else _either(parts)
        weights = as_linear(("+", left, _negative(right)))
        if weights is None:
            raise RuleError(
                "is not linear, and can be kept only as a whole rule of the form column == "
                "formula. Multiply a ratio out, as in a <= 0.5 * b, or give it a column in derived="
            )
        if not any(weight for key, weight in weights.items() if key is not None):
            return [] if _TESTS[relation](weights[None], 0) else [()]
        tolerance = 0.0
        if relation == "==" and self.statement.tolerance is not None:
            if self.statement.relative:
                raise RuleError("has a percentage, which goes only with column == formula")
            tolerance, self.tolerance_used = self.statement.tolerance, True
        return [(self._linear(weights, relation, tolerance),)]

    def _linear(self, weights: dict[int | None, Fraction], relation: Any, tolerance: float) -> Atom:
        columns = [j for j, weight in weights.items() if j is not None and weight]
        self.terms.check_dates(weights)
        timed = any(self.vocabulary.codings[j].unit for j in columns)
        # Whole steps of time then have whole weights, and their sums are exact.
        unit = min(abs(weights[j]) for j in columns) if timed else 1
        bound = float(-weights[None] / unit)
        if len(columns) == 1 and relation == "==" and not tolerance:
            return Membership((columns[0],), (float(-weights[None] / weights[columns[0]]),), True)
        precision = max(self.vocabulary.domain(j).precision for j in columns)
        scaled = tuple(float(weights[j] / unit) for j in columns)
        return Comparison(tuple(columns), scaled, relation, bound, tolerance / unit, precision)


def _negative(tree: Tree) -> Tree:
    return ("*", ("number", Fraction(-1)), tree)


def _cases(low: Tree, high: Tree) -> tuple[bool, list[tuple[Tree, Tree]]] | None:
    """An inequality with abs, min or max on a side, as several; and whether all must hold."""
    for side, tree in enumerate((low, high)):
        if tree[0] in ("abs", "min", "max"):
            options = [tree[1], _negative(tree[1])] if tree[0] == "abs" else tree[1:]
            pairs = [(low, option) if side else (option, high) for option in options]
            return (tree[0] == "min") == bool(side), pairs
    return None
