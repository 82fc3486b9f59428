"""A rule's text as a syntax tree, and names and values as a rule writes them.

Python's parser reads the text, and nothing ever compiles or runs it.
"""

import ast
import keyword
import re
import unicodedata
import warnings
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

MOST_CHARACTERS = 20_000
_QUOTED = re.compile(r"""`((?:[^`]|``)*)`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_WITHIN = re.compile(r"\s+within\s+((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*$", re.IGNORECASE)
_FIXES = re.compile(r"([\w.]+)\s+fixes\s+([\w.]+)")
_STAND_IN = "_backticked_"
_ADVICE = {
    r"`": "a backtick is not closed",
    r"[‘’“”]": "put text in straight quotes, as in 'no'",
    r"[≤≥≠]|=[<>]|<>": "write <=, >= or !=",
    r"(?<![=<>!])=(?!=)": "write == to say that two things are equal",
    r"&&|\|\||!(?!=)": "write and, or and not",
    r"\b(AND|OR|NOT|IN|IF|And|Or|Not|If)\b": "write and, or, not, in and if in lower case",
    r"^if\b[^:]*$": "a condition ends in a colon, as in if age < 16: married == 'no'",
    r"\d{4}-\d\d-\d\d": "put a date in quotes, as in '2024-01-31'",
}


class RuleError(ValueError):
    """What is wrong with a rule, as the end of a sentence that will quote it."""


@dataclass(frozen=True)
class Statement:
    """One rule, with its names not yet matched to columns."""

    body: ast.expr
    condition: ast.expr | None
    backticked: dict[str, str]
    """The text in backticks, under the name that stands for it in the trees."""
    tolerance: float | None = None
    relative: bool = False
    fixes: bool = False
    """Then the body is a tuple of two names."""

    def nodes(self) -> Iterator[ast.AST]:
        yield from ast.walk(self.body)
        yield from ast.walk(self.condition) if self.condition else ()

    def name(self, node: ast.expr) -> str | None:
        """The column's name that a node spells, dots and all, if it spells one."""
        if isinstance(node, ast.Attribute) and (start := self.name(node.value)) is not None:
            return f"{start}.{node.attr}"
        return self.backticked.get(node.id, node.id) if isinstance(node, ast.Name) else None


def read(text: str) -> Statement:
    if len(text) > MOST_CHARACTERS:
        raise RuleError(f"is longer than {MOST_CHARACTERS:,} characters")
    backticked: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        backticked[name := f"{_STAND_IN}{len(backticked)}"] = match[1].replace("``", "`")
        return f" {name} "

    code = re.sub(r"[\n\r\xa0]", " ", _QUOTED.sub(stand_in, text)).strip()
    tolerance, relative = None, False
    if within := _WITHIN.search(code):
        code, tolerance, relative = code[: within.start()], float(within[1]), bool(within[2])
    if fixes := _FIXES.fullmatch(code):
        code = f"{fixes[1]}, {fixes[2]}"
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(code).body
    except (SyntaxError, ValueError):
        statements = []
    except (RecursionError, MemoryError):
        raise RuleError("is nested too deeply") from None
    match statements:
        case [ast.Expr(body)]:
            return Statement(body, None, backticked, tolerance, relative, bool(fixes))
        case [ast.If(condition, [ast.Expr(body)], [])]:
            return Statement(body, condition, backticked, tolerance, relative)
    bare = _QUOTED.sub("''", code)
    advice = next(
        (advice for pattern, advice in _ADVICE.items() if re.search(pattern, bare)),
        "a rule looks like a + b == total, with backticks round a name such as `net pay`",
    )
    raise RuleError(f"cannot be read: {advice}")


def spell_name(name: Hashable) -> str:
    text = str(name)
    plain = text.isidentifier() and unicodedata.normalize("NFKC", text) == text
    if plain and not (keyword.iskeyword(text) or text.startswith(_STAND_IN)):
        return text
    return f"`{text.replace('`', '``')}`"


def spell_value(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return repr(value if isinstance(value, int) else str(value))
