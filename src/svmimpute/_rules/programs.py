"""Clauses as mixed-integer linear programs, for what the quick method cannot decide.

Each way of meeting a clause is some linear bounds, which a binary variable switches on.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array

from .._runtime.tasks import check_cancelled
from .._types import Floats, Mask
from .atoms import Comparison, Dependency, Formula, Membership
from .system import System

Limit = tuple[dict[int, float], float, float]
"""Weights on a row's cells, and the least and the most that their sum may be."""

_REACH = 30.0
"""How far a cell may move, in units of the largest quantity that it is compared with."""
_MOST_NODES = 2000
"""A limit on work, where one on time would make the result depend on the machine."""
_COST_OF_BREAKING, _COST_OF_MISSING = 1e4, 10.0
"""For a clause, and for each error by which it is missed. Moving a cell by an error costs 1."""
_LINEARISATIONS = 6  # each costs a program, and Newton's steps converge in a few


def solve_row(
    system: System, start: Floats, near: Floats, errors: Floats, binding: Mask
) -> Floats | None:
    """The row nearest `start` that keeps its clauses, or else breaks the fewest by the least.

    Formulas are taken as straight at `near`, and then at each solution.
    """
    whole = system.grid * system.whole
    attempts = [(system.grid, False)] * bool(((system.grid != whole) & (errors > 0)).any())
    for grid, elastic in [*attempts, (whole, False), (whole, True)]:
        solved = None
        for _ in range(_LINEARISATIONS if system.formulas else 1):
            check_cancelled()
            point = near if solved is None else solved
            better, _ = _Program(system, start, point, errors, binding, grid, elastic).solve()
            if better is None or np.allclose(point, solved := better, rtol=1e-9):
                break
        if solved is not None:
            return solved
    return None


def is_satisfiable(system: System, binding: Mask) -> bool:
    """Whether any row could keep these clauses, as far as can be told. Formulas are left out."""
    binding = binding.copy()
    binding[system.clause_of[list(system.formulas)]] = False
    centre = np.array([domain.middle for domain in system.domains])
    grid = system.grid * system.whole
    program = _Program(system, centre, centre, system.spreads, binding, grid, False)
    return not program.solve(any_row=True)[1]


class _Program:
    """A free cell is `origin + unit · variable`, whose variable is whole if it has a grid."""

    def __init__(
        self,
        system: System,
        start: Floats,
        near: Floats,
        errors: Floats,
        binding: Mask,
        grid: Floats,
        elastic: bool,
    ) -> None:
        self.system, self.start, self.near, self.errors = system, start, near, errors
        self.grid, self.elastic = grid, elastic
        self.variables: list[tuple[float, float, float, bool]] = []
        """Each one's cost, its least and most, and whether it is whole."""
        self.rows: list[Limit] = []
        scale = np.where(grid > 0, grid, 1)
        self.unit = np.where(grid > 0, 1 / scale, errors)
        self.origin = np.where((grid > 0) & (errors > 0), np.rint(start * scale) / scale, start)
        weights = np.abs(system.weights)
        sizes = np.abs(system.excess(start[None])[0]) + weights @ system.spreads
        with np.errstate(divide="ignore", invalid="ignore"):
            needs = np.where(weights > 0, sizes[:, None] / weights, 0).max(axis=0)
        reach = _REACH * (needs + system.spreads + np.abs(near - start))
        for atom in system.atoms:
            if isinstance(atom, Membership):
                k = atom.columns[0]
                reach[k] = max([reach[k], *(2 * abs(value - start[k]) for value in atom.values)])
        self.cells = {k: self._cell(k, reach[k]) for k in np.flatnonzero(errors > 0).tolist()}
        for clause in np.flatnonzero(binding):
            atoms = np.flatnonzero(system.clause_of == clause)
            self._require([way for i in atoms.tolist() for way in self._ways(i)])

    def solve(self, any_row: bool = False) -> tuple[Floats | None, bool]:
        """The row, if one was found, and whether it was proved that there is none."""
        from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import, seldom needed

        costs, low, high, whole = map(np.array, zip(*self.variables, strict=True))
        entries = [(i, v, w) for i, (row, _, _) in enumerate(self.rows) for v, w in row.items()]
        i, v, w = zip(*entries, strict=True)
        places = (np.array(i, np.int32), np.array(v, np.int32))
        matrix = coo_array((w, places), shape=(len(self.rows), len(costs))).tocsc()
        limits = LinearConstraint(matrix, *list(zip(*self.rows, strict=True))[1:])
        options = {"node_limit": _MOST_NODES, "mip_rel_gap": 1e-6 if self.elastic else 0.02}
        result = milp(
            costs * (not any_row),
            integrality=whole,
            bounds=Bounds(low, high),
            constraints=limits,
            options=options,
        )
        if result.x is None:
            return None, result.status == 2
        x = np.where(whole, np.rint(result.x), result.x)
        # A switch that is nearly 1 lets a bound slip, so the rest is solved again with it at 1.
        fixed = Bounds(np.where(whole, x, low), np.where(whole, x, high))
        if not any_row and (exact := milp(costs, bounds=fixed, constraints=limits).x) is not None:
            x = exact
        row = self.start.copy()
        for k, variable in self.cells.items():
            row[k] = self.origin[k] + self.unit[k] * x[variable]
        for atom in self.system.atoms:  # so that a value which is asked for is met to the last bit
            for value in atom.values if isinstance(atom, Membership) else ():
                if abs(row[k := atom.columns[0]] - value) < 1e-7 * self.errors[k]:
                    row[k] = value
        return row, False

    def _add(self, cost: float, low: float, high: float, whole: bool) -> int:
        self.variables.append((cost, low, high, whole))
        return len(self.variables) - 1

    def _cell(self, k: int, reach: float) -> int:
        unit, origin, whole = self.unit[k], self.origin[k], bool(self.grid[k])
        centre = min(max(origin, self.system.low[k]), self.system.high[k])
        low = (max(self.system.low[k], centre - reach) - origin) / unit
        high = (min(self.system.high[k], centre + reach) - origin) / unit
        if whole:
            low, high = math.ceil(low - 1e-6), math.floor(high + 1e-6)
        cell = self._add(0, low, high, whole)
        distance = self._add(unit / self.errors[k], 0, math.inf, False)
        self.rows += [({distance: 1, cell: sign}, 0, math.inf) for sign in (1, -1)]
        return cell

    def _require(self, ways: list[list[Limit]]) -> None:
        switches = []
        for way in ways:
            switch = self._add(0, len(ways) == 1 and not self.elastic, 1, True)
            switches.append(switch)
            for limit in way:
                self._switch(switch, limit, measured=self.elastic and len(ways) == 1)
        if self.elastic:
            switches.append(self._add(_COST_OF_BREAKING, 0, 1, False))
        self.rows.append((dict.fromkeys(switches, 1.0), 1, math.inf))

    def _switch(self, switch: int, limit: Limit, measured: bool) -> None:
        weights, low, high = limit
        at_origin = sum(w * self.origin[k] for k, w in weights.items())
        row = {self.cells[k]: w * self.unit[k] for k, w in weights.items() if k in self.cells and w}
        noise = 1e-12 * sum(abs(w * self.origin[k]) for k, w in weights.items())
        if not row:
            if not low - noise <= at_origin <= high + noise:
                self.rows.append(({switch: 1.0}, 0, 0))
            return
        size = min(map(abs, row.values()))
        error = sum(abs(w) * self.errors[k] for k, w in weights.items())
        for sign, end in ((1, high), (-1, low)):
            if math.isinf(end):
                continue
            terms = {v: sign * w / size for v, w in row.items()}
            bound = (sign * (end - at_origin) + noise) / size
            worst = sum(w * self.variables[v][1 + (w > 0)] for v, w in terms.items())
            room = 0 if self.variables[switch][1] else max(worst - bound, 0)
            self.rows.append((terms | {switch: room}, -math.inf, bound + room))
            if measured:
                miss = self._add(_COST_OF_MISSING * size / error, 0, math.inf, False)
                self.rows.append((terms | {miss: -1}, -math.inf, bound))

    def _ways(self, i: int) -> Iterator[list[Limit]]:
        atom = self.system.atoms[i]
        if not any(k in self.cells for k in atom.columns):
            yield from [[]] * bool(atom.holds(self.start[None])[0])
        elif isinstance(atom, Comparison):
            weights = dict(zip(atom.columns, atom.weights, strict=True))
            if atom.deduces:
                yield [
                    (
                        weights,
                        atom.bound - 0.99 * atom.tolerance,
                        atom.bound + 0.99 * atom.tolerance,
                    )
                ]
            else:
                gap = min(abs(w) * self._gap(k) for k, w in weights.items() if k in self.cells)
                yield [(weights, -math.inf, atom.bound - gap * (atom.relation == "<"))]
        elif isinstance(atom, Formula):
            slopes = atom.slopes(self.near[None], self.system.spreads)[0]
            bound = slopes @ self.near[list(atom.columns)] - atom.excess(self.near[None])[0]
            if math.isfinite(bound):
                # To meet a tangent in whole steps is a search that may never end, and is no use.
                free = zip(atom.columns, np.abs(slopes), strict=True)
                steps = [s * self.unit[k] * bool(self.grid[k]) for k, s in free if k in self.cells]
                slack = max(0.9 * atom.tolerance, min(steps) / 2)
                yield [(dict(zip(atom.columns, slopes, strict=True)), bound - slack, bound + slack)]
        elif isinstance(atom, Membership):
            yield from ([limit] for limit in self._among(atom.columns[0], atom.values, atom.inside))
        else:
            yield from self._pairs(atom)

    def _gap(self, k: int) -> float:
        """How far a cell must be from a value to differ from it, well above HiGHS's tolerance."""
        return 1e-3 * self.unit[k] if self.grid[k] else 1e-5 * self.errors[k]

    def _among(self, k: int, values: tuple[float, ...], inside: bool) -> list[Limit]:
        if inside:
            return [({k: 1.0}, value, value) for value in values]
        gap = self._gap(k) * (900 if self.system.whole[k] and not any(v % 1 for v in values) else 1)
        ends = [-math.inf, *sorted(values), math.inf]
        return [({k: 1.0}, ends[n] + gap, ends[n + 1] - gap) for n in range(len(ends) - 1)]

    def _pairs(self, atom: Dependency) -> Iterator[list[Limit]]:
        key, fixed = atom.columns
        if key not in self.cells:
            image = atom.image(self.start[[key]])[0]
            yield [] if math.isnan(image) else [({fixed: 1.0}, image, image)]
            return
        keys = self.system.domains[key].values if self.system.category[key] else atom.keys
        for value, image in zip(keys, atom.image(keys), strict=True):
            if fixed in self.cells or not abs(image - self.start[fixed]) > 0:
                follows = [] if math.isnan(image) else [({fixed: 1.0}, image, image)]
                yield [({key: 1.0}, value, value), *follows]
