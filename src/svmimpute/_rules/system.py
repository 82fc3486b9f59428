"""Rules that share columns, as arrays that judge many rows and statements at once."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise
from statistics import median

import numpy as np
from scipy.sparse import csr_array

from .._types import Floats, Mask
from .atoms import Atom, Clause, Comparison, Dependency, Formula, Membership, Rule
from .domains import Domain

_BATCH_CELLS = 1_000_000  # bounds the memory of the arrays of rows by statements


class Rank(IntEnum):
    """Where not all clauses can hold, those of a higher rank give way first."""

    DECLARED = 0
    SIGN = 1
    """A column that was never negative is not moved below zero."""
    FOUND = 2
    LIMIT = 3
    """Nor is a column moved past an extreme that it often took."""


class System:
    """Its methods take rows of just its own `columns`, and its atoms count places among those."""

    def __init__(self, rules: Mapping[int, Rule], domains: Mapping[int, Domain]) -> None:
        columns = sorted({j for rule in rules.values() for j in rule.columns})
        places = {j: k for k, j in enumerate(columns)}
        self.columns = np.array(columns, np.intp)
        self.domains = [domains[j] for j in columns]
        listed: list[tuple[int, Rank, Clause]] = [
            (i, Rank.FOUND if rule.source == "found" else Rank.DECLARED, _moved(clause, places))
            for i, rule in rules.items()
            for clause in rule.clauses
        ]
        moved = {j for *_, c in listed for a in c if _is_smooth(a) for j in a.columns}
        listed += [(-1, *end) for k in sorted(moved) for end in _ends(k, self.domains[k])]
        self.owner = np.array([i for i, _, _ in listed])
        """For each clause, the key of its rule, or −1."""
        self.rank = np.array([rank for _, rank, _ in listed])
        self.clauses = [clause for *_, clause in listed]
        self.atoms = [atom for clause in self.clauses for atom in clause]
        sizes = np.array([len(clause) for clause in self.clauses])
        self.clause_of = np.repeat(np.arange(len(sizes)), sizes)
        self.starts = np.cumsum(sizes) - sizes
        self.alone = sizes[self.clause_of] == 1
        self.smooth = np.array([_is_smooth(atom) for atom in self.atoms])
        """The atoms that are kept by moving numbers, and not by choosing among values."""
        self.equality = np.array([_is_equality(atom) for atom in self.atoms])
        self.formulas = {i: a for i, a in enumerate(self.atoms) if isinstance(a, Formula)}
        self.curved = np.zeros(len(columns), bool)
        """The columns that a formula reads."""
        self.curved[[k for formula in self.formulas.values() for k in formula.columns]] = True
        self.followers = {
            places[rule.subject]: self.clauses[(self.owner == i).argmax()][0]
            if rule.equation
            else None
            for i, rule in rules.items()
            if rule.source == "derived"
        }
        """Each derived column after its sources, with its formula unless it is true or false."""
        self.grid = self._grids()
        """For each column, the grid that its fills are rounded to, or 0."""
        self.whole = np.array([domain.whole for domain in self.domains])
        self.category = np.array([domain.category for domain in self.domains])
        self.spreads = np.array([domain.spread for domain in self.domains])
        self.typical = np.hypot(self.spreads, [domain.mean for domain in self.domains])
        self.middles = np.array(
            [median(np.abs(d.values).tolist()) or d.spread for d in self.domains]
        )
        self.positive = np.array([not domain.signed for domain in self.domains])
        self.low, self.high = self._box()
        self.batch = max(64, _BATCH_CELLS // (len(self.atoms) + len(columns)))
        summed = {k for atom in self.atoms if _is_equality(atom) for k in atom.columns}
        self.keyed = [
            atom
            for atom in self.atoms
            if isinstance(atom, Dependency)
            and not (self.category[atom.columns[0]] or atom.columns[0] in summed)
        ]
        """The dependencies whose key is a number, such as a postcode, that no sum decides."""
        self.deciding = [self._deciding(atom) for atom in self.atoms]
        """Each atom in a form that can give a cell's value, if it has one."""
        self.decides = np.array([atom is not None for atom in self.deciding])
        self.looseness = np.array([self._looseness(atom) for atom in self.atoms])
        self.ranks_that_deduce = sorted(map(Rank, set(self.rank[self.clause_of[self.decides]])))
        self._compile()

    def truth(self, values: Floats, leeway: Floats | float = 0.0) -> Mask:
        """Rows by atoms. `leeway` is added to the tolerance of the smooth ones."""
        truth = np.zeros((len(self.atoms), len(values)), bool).T
        if self.smooth.any():
            gap = self.excess(values)
            slack = self._tolerance + _apply(self._precision, np.abs(values)) + leeway
            gap[:, self.equality] = np.abs(gap[:, self.equality])
            truth = (gap <= slack) & self.smooth
            if self._strict.any():
                truth &= (gap < 2 * leeway - slack) | ~self._strict
        if self._value_of is not None:
            hits = _apply(self._value_of, values[:, self._value_columns] == self._values) > 0
            truth |= (hits == self._inside) & self._members
        for i, atom in self._dependencies.items():
            truth[:, i] = atom.holds(values)
        return truth

    def broken(self, values: Floats, binding: Mask, errors: Floats | None = None) -> Mask:
        """Rows by clauses. Given `errors`, a miss by a tiny share of those is let pass."""
        leeway = 0.0 if errors is None else 1e-7 * self.reach(errors)
        return binding & (self.in_clauses(self.truth(values, leeway)) == 0)

    def excess(self, values: Floats) -> Floats:
        """Rows by atoms: how far a smooth atom's left side is above its right."""
        excess = _apply(self._weights, values) - self._bound
        for i, formula in self.formulas.items():
            excess[:, i] = formula.excess(values)
        return excess

    def count(self, cells: Mask) -> Floats:
        """Rows by atoms: how many of the marked cells each reads."""
        return _apply(self._reads, cells)

    def reach(self, spreads: Floats) -> Floats:
        """Rows by atoms: the spread of a comparison's left side, or a bound on it."""
        return _apply(self._sizes, spreads)

    def in_clauses(self, atoms: Mask) -> np.ndarray:
        """Rows by clauses: how many of the marked atoms each has."""
        return atoms if len(self.clauses) == len(self.atoms) else _apply(self._has, atoms)

    def touching(self, cells: Mask) -> Mask:
        """Rows by clauses: whether each reads a marked cell."""
        return self.in_clauses(self.count(cells) > 0) > 0

    def attainable(self, values: Floats, free: Mask) -> Mask:
        """Rows by atoms: false where no free cells within their bounds could meet a comparison."""
        low, high = (np.where(free, end, values) for end in (self.low, self.high))
        slack = self._tolerance + 1e-9 * self._scale
        least, most = (_apply(self._lowest, np.hstack(ends)) for ends in ((low, high), (high, low)))
        return ~(least > self._bound + slack) & ~(self.equality & (most < self._bound - slack))

    @cached_property
    def weights(self) -> Floats:
        """Atoms by columns; zero for all but comparisons."""
        return self._weights.toarray()

    @cached_property
    def margins(self) -> Floats:
        """For each atom, how far inside its bound a move aims, so that rounding keeps it there."""
        return np.array([self._margin(atom) for atom in self.atoms])

    @cached_property
    def _has(self) -> csr_array:
        spans = pairwise([*self.starts, len(self.atoms)])
        return _matrix([[(i, 1) for i in range(*span)] for span in spans], len(self.atoms))

    @cached_property
    def _sizes(self) -> csr_array:
        return abs(self._weights)

    @cached_property
    def _scale(self) -> Floats:
        return np.abs(self._bound) + self.reach(self.spreads[None])[0]

    @cached_property
    def _lowest(self) -> csr_array:
        n = len(self.columns)
        terms = [
            [(j + n * (w < 0), w) for j, w in zip(a.columns, a.weights, strict=True)]
            if isinstance(a, Comparison)
            else []
            for a in self.atoms
        ]
        return _matrix(terms, 2 * n)

    def _deciding(self, atom: Atom) -> Atom | None:
        if isinstance(atom, Membership) and not atom.inside and self.category[atom.columns[0]]:
            left = set(self.domains[atom.columns[0]].values.tolist()) - set(atom.values)
            return Membership(atom.columns, tuple(left), True) if len(left) == 1 else None
        return atom if atom.deduces else None

    def _looseness(self, atom: Atom) -> float:
        """Its tolerance, over the spread of the column that it settles worst."""
        if isinstance(atom, Comparison):
            return atom.tolerance / (np.abs(atom.weights) * self.spreads[list(atom.columns)]).min()
        return atom.tolerance / self.spreads[atom.columns[0]] if isinstance(atom, Formula) else 0.0

    def _compile(self) -> None:
        atoms, n = self.atoms, len(self.columns)
        terms = [
            list(zip(a.columns, a.weights, strict=True)) if isinstance(a, Comparison) else []
            for a in atoms
        ]
        self._weights = _matrix(terms, n)
        self._reads = _matrix([[(j, 1) for j in atom.columns] for atom in atoms], n)
        self._precision = _matrix([_relative_tolerances(atom) for atom in atoms], n)
        self._bound = np.array([a.bound if isinstance(a, Comparison) else 0.0 for a in atoms])
        self._tolerance = np.array([getattr(a, "tolerance", 0.0) for a in atoms])
        self._strict = np.array([isinstance(a, Comparison) and a.relation == "<" for a in atoms])
        self._dependencies = {i: a for i, a in enumerate(atoms) if isinstance(a, Dependency)}
        self._members = np.array([isinstance(a, Membership) for a in atoms])
        self._inside = np.array([isinstance(a, Membership) and a.inside for a in atoms])
        pairs: dict[tuple[int, float], int] = {}
        lists = [
            [(pairs.setdefault((a.columns[0], v), len(pairs)), 1.0) for v in a.values]
            if isinstance(a, Membership)
            else []
            for a in atoms
        ]
        self._value_of = _matrix(lists, len(pairs)) if pairs else None
        self._value_columns = np.array([j for j, _ in pairs], np.intp)
        self._values = np.array([value for _, value in pairs])

    def _grids(self) -> Floats:
        """Parts in cents must be filled in cents, or their sum fails once they are written."""
        rounded = {k for k, domain in enumerate(self.domains) if domain.whole}
        for atom, clause in zip(self.atoms, self.clause_of, strict=True):
            declared = self.owner[clause] >= 0 and self.rank[clause] == Rank.DECLARED
            if isinstance(atom, Formula):
                rounded |= set(atom.columns[1:] * bool(declared))
            elif declared or _is_equality(atom):
                rounded |= set(atom.columns)
        return np.array([d.grid * (k in rounded) for k, d in enumerate(self.domains)], np.float64)

    def _box(self) -> tuple[Floats, Floats]:
        """The range that bounds= and declared rules on one column alone leave to each."""
        low, high = (
            np.array([getattr(d, end) for d in self.domains], float) for end in ("low", "high")
        )
        for atom, clause, alone in zip(self.atoms, self.clause_of, self.alone, strict=True):
            simple = isinstance(atom, Comparison) and len(atom.columns) == 1 and not atom.deduces
            if simple and alone and self.rank[clause] == Rank.DECLARED:
                assert isinstance(atom, Comparison)
                (k,), (weight,) = atom.columns, atom.weights
                end = (atom.bound - self._margin(atom) * (atom.relation == "<")) / weight + 0.0
                if weight > 0:
                    high[k] = min(high[k], math.floor(end) if self.whole[k] else end)
                else:
                    low[k] = max(low[k], math.ceil(end) if self.whole[k] else end)
        return low, high

    def _margin(self, atom: Atom) -> float:
        if not isinstance(atom, Comparison) or atom.deduces:
            return 0.0
        sizes, columns = np.abs(atom.weights), list(atom.columns)
        if self.grid[columns].all():
            steps = sizes / self.grid[columns]
            step = steps.min()
            if np.allclose(steps / step, np.rint(steps / step), rtol=1e-12):
                count = atom.bound / step
                last = np.ceil(count - 1e-7) - 1 if atom.relation == "<" else np.floor(count + 1e-7)
                return float((count - last) * step) if count - last > 1e-7 else 0.0
        return 1e-4 * float((sizes * self.spreads[columns]).min()) * (atom.relation == "<")


def _is_smooth(atom: Atom) -> bool:
    return isinstance(atom, Comparison | Formula)


def _is_equality(atom: Atom) -> bool:
    return isinstance(atom, Formula) or (isinstance(atom, Comparison) and atom.deduces)


def _moved(clause: Clause, places: Mapping[int, int]) -> Clause:
    return tuple(replace(a, columns=tuple(places[j] for j in a.columns)) for a in clause)  # type: ignore[arg-type]


def _ends(k: int, domain: Domain) -> Iterator[tuple[Rank, Clause]]:
    ends = [(Rank.DECLARED, -1, domain.low), (Rank.DECLARED, 1, domain.high)]
    ends += [(Rank.SIGN, -1, 0.0)] * (not domain.signed and domain.low < 0)
    ends += [(Rank.LIMIT, -1, domain.least)] * bool(domain.signed or domain.least)
    for rank, sign, end in [*ends, (Rank.LIMIT, 1, domain.most)]:
        if math.isfinite(end):
            yield rank, (Comparison((k,), (float(sign),), "<=", sign * end, 0.0, 0.0),)


def _relative_tolerances(atom: Atom) -> list[tuple[int, float]]:
    if isinstance(atom, Comparison):
        return [
            (j, atom.precision * abs(w)) for j, w in zip(atom.columns, atom.weights, strict=True)
        ]
    return [(atom.columns[0], atom.precision)] if isinstance(atom, Formula) else []


def _matrix(rows: Sequence[Sequence[tuple[int, float]]], width: int) -> csr_array:
    """Sparse, so that a cell that is NaN spoils only the statements that read it."""
    starts = np.array([0, *accumulate(map(len, rows))], np.int32)
    places = np.array([j for row in rows for j, _ in row], np.int32)
    entries = np.array([entry for row in rows for _, entry in row], np.float64)
    return csr_array((entries, places, starts), shape=(len(rows), width))


def _apply(matrix: csr_array, rows: np.ndarray) -> Floats:
    return (matrix @ np.ascontiguousarray(rows.T, np.float64)).T
