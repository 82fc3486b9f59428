"""Arithmetic on columns, held as nested tuples and worked out by NumPy, never by Python.

A tree is ``("number", value)``, ``("column", place)``, or a key of `OPERATIONS` and its operands.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from .._types import Floats

Tree = tuple[Any, ...]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.rint,
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
}
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    **FUNCTIONS,
}
_MANY_TO_ONE = {"abs", "floor", "ceil", "round", "min", "max"}
_OFFSETS = 2.0 ** np.arange(-12, 24)
"""In a column's spreads: where to look for a change of sign."""
_HALVINGS = 60


def evaluate(tree: Tree, cells: Sequence[Any]) -> Any:
    """The tree's value, given each column's. Where it has none it is NaN or infinite."""
    with np.errstate(all="ignore"):
        return _evaluate(tree, cells)


def _evaluate(tree: Tree, cells: Sequence[Any]) -> Any:
    if tree[0] == "number":
        return float(tree[1])
    if tree[0] == "column":
        return cells[tree[1]]
    return OPERATIONS[tree[0]](*(_evaluate(operand, cells) for operand in tree[1:]))


def nodes(tree: Tree) -> Iterator[Tree]:
    yield tree
    if tree[0] in OPERATIONS:
        for operand in tree[1:]:
            yield from nodes(operand)


def columns_in(tree: Tree) -> list[int]:
    """In order of appearance, with repeats."""
    return [node[1] for node in nodes(tree) if node[0] == "column"]


def renumbered(tree: Tree, places: dict[int, int]) -> Tree:
    """The tree with its columns at other places, and its numbers as floats."""
    if tree[0] in OPERATIONS:
        return (tree[0], *(renumbered(operand, places) for operand in tree[1:]))
    return (tree[0], places[tree[1]] if tree[0] == "column" else float(tree[1]))


def is_invertible(tree: Tree) -> bool:
    """Whether the tree's value and all but one of its columns tell the last."""
    columns = columns_in(tree)
    return len(set(columns)) == len(columns) and not any(map(_is_many_to_one, nodes(tree)))


def _is_many_to_one(node: Tree) -> bool:
    """The square of a difference has two roots, whereas an amount's is taken to be positive."""
    if node[0] == "**" and node[2][0] == "number" and node[2][1] % 2 == 0:
        return any(inner[0] == "+" for inner in nodes(node[1]))
    return node[0] in _MANY_TO_ONE


def as_linear(tree: Tree) -> dict[int | None, Fraction] | None:
    """Each column's exact weight, and the constant under None; or None if it is not linear."""
    if tree[0] == "number":
        return {None: Fraction(tree[1])}
    if tree[0] == "column":
        return {None: Fraction(0), tree[1]: Fraction(1)}
    parts = [part for operand in tree[1:] if (part := as_linear(operand)) is not None]
    if len(parts) < len(tree) - 1:
        return None
    if tree[0] == "+":
        total: dict[int | None, Fraction] = {}
        for part in parts:
            total |= {key: total.get(key, 0) + weight for key, weight in part.items()}
        return total
    if tree[0] == "*" and min(map(len, parts)) == 1:
        factor, other = sorted(parts, key=len)
        return {key: weight * factor[None] for key, weight in other.items()}
    if tree[0] == "/" and len(parts[1]) == 1:
        return {key: weight / parts[1][None] for key, weight in parts[0].items()}
    return None


def root(function: Callable[[Floats], Floats], start: Floats, spread: float) -> Floats:
    """For each row a zero of `function` near `start`, or NaN.

    The function maps rows by trials to the same shape. It may have steps and poles.
    """
    with np.errstate(all="ignore"):
        trials = start[:, None] + spread * np.concatenate([[0], _OFFSETS, -_OFFSETS])
        # Shrinking towards zero finds a root that lies between the start and a pole there.
        trials = np.hstack([trials, start[:, None] / (1 + _OFFSETS)])
        signs = np.sign(function(trials))
        crossed = signs * signs[:, :1] <= 0
        # No way that keeps the start's sign is longer than one that passes through zero.
        distance = np.abs(trials - start[:, None]) * np.where(trials * start[:, None] < 0, 1e9, 1)
        nearest = np.where(crossed, distance, np.inf).argmin(axis=1)
        near, far = start.copy(), trials[np.arange(len(start)), nearest]
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            same = np.sign(function(middle[:, None])[:, 0]) == signs[:, 0]
            near, far = np.where(same, middle, near), np.where(same, far, middle)
    return np.where(crossed.any(axis=1), far, np.nan)


def invert(tree: Tree, place: int, value: Floats, cells: Sequence[Any]) -> Floats:
    """The column at `place` for which an invertible tree has `value`. Roots are positive."""
    with np.errstate(all="ignore"):
        while tree[0] != "column":
            name, *operands = tree
            k = next(k for k, operand in enumerate(operands) if place in columns_in(operand))
            tree = operands.pop(k)
            others = [_evaluate(operand, cells) for operand in operands]
            value = _undo(name, value, k, others)
    return value


def _undo(name: str, y: Any, k: int, others: list[Any]) -> Any:
    """Operand `k` of an operation whose result is y."""
    match name:
        case "+":
            return y - sum(others)
        case "*":
            return y / others[0]
        case "/":
            return others[0] / y if k else y * others[0]
        case "**" if k:
            return np.log(y) / np.log(others[0])
        case "**":
            return np.sign(y) * np.abs(y) ** np.divide(1, others[0])
        case "log10":
            return 10.0**y
    return {"sqrt": np.square, "exp": np.log, "log": np.exp}[name](y)
