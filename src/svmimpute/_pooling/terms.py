"""Find coefficients by position, by name, or by the formula term that they come from."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from .analyses import Analyses

Terms = Iterable[Hashable] | Hashable

# A label such as `age:C(region)[T.west]` is factors joined by colons, each with a level or none.
# The level is the user's text, and can itself hold colons and brackets, as `[T.(20, 30]]` does.
_FACTOR = re.compile(r"((?:\([^)]*\)|[^\[:])+)(?:\[.*?\])?(?::|$)")
_WRAPPED = re.compile(r"""(?:[\w.]+\()+(?:(['"])(.*?)\1|(\w+))\s*[,)]""")


def positions(analyses: Analyses, terms: Terms) -> list[int]:
    """Where the terms' coefficients lie."""
    asked = [terms] if isinstance(terms, str) or not isinstance(terms, Iterable) else list(terms)
    found = [position for term in asked for position in _find(analyses, term)]
    if not found or len(set(found)) < len(found):
        raise ValueError(f"terms must name one coefficient or more, each once; got {asked}.")
    return found


def _find(analyses: Analyses, term: Hashable) -> list[int]:
    names = analyses.names
    if term in names:
        return [names.index(term)]
    if isinstance(term, int | np.integer) and 0 <= term < len(names):
        return [int(term)]
    wanted = {factor.strip() for factor in _FACTOR.findall(str(term))}
    # As it is spelt in the formula, and else by the variable in a call such as C(region).
    for spell in (str, _variable):
        found = [
            position
            for position, label in enumerate(analyses.labels)
            for part in (label if isinstance(label, tuple) else [label])
            if part == term
            or (not str(term).endswith("]") and wanted == set(map(spell, _factors(part))))
        ]
        if found:
            return list(dict.fromkeys(found))
    raise ValueError(f"There is no term {term!r}. The terms are {list(names)}.")


def _factors(label: Hashable) -> list[str]:
    return _FACTOR.findall(str(label))


def _variable(factor: str) -> str:
    call = _WRAPPED.match(factor)
    return (call[2] or call[3]) if call else factor
