"""The arithmetic in a rule, as trees on coded columns. Only the listed nodes are let through."""

import ast
import math
from fractions import Fraction
from typing import Any

from .domains import units
from .expressions import FUNCTIONS, Tree, columns_in, evaluate
from .syntax import RuleError, Statement
from .vocabulary import Vocabulary, days

_DEEPEST = 40


class Quantities:
    """Reads the names, values and arithmetic of one statement."""

    def __init__(self, statement: Statement, vocabulary: Vocabulary) -> None:
        self._statement, self._vocabulary = statement, vocabulary
        self.named: set[int] = set()
        self._has_written_date = False

    def column(self, node: ast.expr) -> int:
        name = self._statement.name(node)
        if name is None:
            raise RuleError("has something else where a column's name belongs")
        self.named.add(column := self._vocabulary.find(name))
        return column

    def is_category(self, node: ast.expr) -> bool:
        if self._statement.name(node) is None:
            return False
        return bool(self._vocabulary.codings[self.column(node)].levels)

    def is_literal(self, node: ast.expr) -> bool:
        return self.literal(node) is not None

    def literal(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() | float() as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return -value
        return None

    def reading(self, column: int) -> Tree:
        """A column's value as the rule's text means it."""
        coding = self._vocabulary.codings[column]
        step, origin, per = units(coding)
        if coding.levels:
            step, origin = 1, self._vocabulary.first_count(column)
        if (step, origin, per) == (1, 0, 1):
            return ("column", column)
        scaled = ("*", ("number", Fraction(step, per)), ("column", column))
        return ("+", scaled, ("number", Fraction(origin, per)))

    def tree(self, node: ast.expr, depth: int = 0) -> Tree:
        if depth > _DEEPEST:
            raise RuleError("is nested too deeply")
        tree = self._tree(node, depth + 1)
        if tree[0] == "number" or columns_in(tree):
            return tree
        if not math.isfinite(value := evaluate(tree, [])):
            raise ArithmeticError
        return tree if tree[0] in "+*/" else ("number", Fraction(repr(float(value))))

    def check_dates(self, weights: dict[int | None, Fraction]) -> None:
        """Refuse a date that is compared with a number, which would count days from 1970."""
        codings = self._vocabulary.codings
        dates = [j for j in weights if j is not None and codings[j].kind == "datetime"]
        if sum(weights[j] / codings[j].step for j in dates) and not self._has_written_date:
            raise RuleError(
                "compares a date with a number. Put a date in quotes, as in '2024-01-31', or "
                "subtract one date from another, which gives days"
            )

    def _tree(self, node: ast.expr, depth: int) -> Tree:
        minus_one = ("number", Fraction(-1))
        match node:
            case ast.Name() | ast.Attribute() if self._statement.name(node) is not None:
                return self.reading(self.column(node))
            case ast.Constant(str(text)):
                return ("number", self._time(text))
            case ast.Constant(int() | float() as value):
                if not math.isfinite(value):
                    raise ArithmeticError
                return ("number", Fraction(repr(value + 0)))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.tree(operand, depth)
            case ast.UnaryOp(ast.USub(), operand):
                return ("*", minus_one, self.tree(operand, depth))
            case ast.BinOp(_, ast.Add() | ast.Sub()):
                terms = []
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                    term = self.tree(node.right, depth)
                    terms.append(("*", minus_one, term) if isinstance(node.op, ast.Sub) else term)
                    node = node.left
                return ("+", self.tree(node, depth), *reversed(terms))
            case ast.BinOp(left, ast.Mult() | ast.Div() | ast.Pow() | ast.FloorDiv() as op, right):
                name = {ast.Mult: "*", ast.Pow: "**"}.get(type(op), "/")
                tree = (name, self.tree(left, depth), self.tree(right, depth))
                return ("floor", tree) if isinstance(op, ast.FloorDiv) else tree
            case ast.BinOp(_, ast.BitXor()):
                raise RuleError("uses ^; write ** for a power")
            case ast.BinOp(_, ast.BitAnd() | ast.BitOr()):
                raise RuleError("uses & or |; write and, or")
            case ast.Call(ast.Name("round"), [value, ast.Constant(int(digits))], []):
                scale = ("number", Fraction(10) ** min(digits, 15))
                return ("/", ("round", ("*", self.tree(value, depth), scale)), scale)
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                several = name in ("min", "max")
                if not arguments or (len(arguments) > 1) != several:
                    wanted = "two or more values" if several else "one value"
                    raise RuleError(f"must give {name} {wanted}")
                return (name, *(self.tree(argument, depth) for argument in arguments))
        raise RuleError(
            "holds something that a rule cannot. Rules have names, numbers, text in quotes, "
            f"+ - * / // **, comparisons, and the functions {', '.join(FUNCTIONS)}"
        )

    def _time(self, text: str) -> Fraction:
        value, is_date = days(text)
        self._has_written_date |= is_date
        names = (
            self._statement.name(n) for n in self._statement.nodes() if isinstance(n, ast.expr)
        )
        if value is None or not any(map(self._vocabulary.is_time, names)):
            raise RuleError(
                f"uses the text {text!r} as a number. A column's name goes in backticks, not "
                "quotes, and a date is written '2024-01-31'"
            )
        return value
