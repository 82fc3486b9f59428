"""Sums, and products and ratios, which are sums of logarithms. Values may have been rounded."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ..._types import Floats, Indices, Mask
from ..domains import PRINTING_ERROR, grid_of
from ..syntax import spell_value
from .sample import Finding, Sample, rounded_up, standardised
from .selection import UNEXPLAINED, constant_runs, near_dependencies

_CLEAR_T = 4.5  # a slope's t: beyond what the best of many idle columns reaches
_ADDITIONS = 3
"""A part that is seldom above zero may show only in the whole sample, and is added then."""
_LEAST_BROKEN = 0.8
"""Of the rows, once a column is shuffled, for a rule that needs a tolerance. A wider one is only
a correlation between coarse columns."""
_ROWS = 1500  # a fit only proposes weights, which are then checked on all the rows


def find_equalities(sample: Sample) -> Iterator[Finding]:
    flags = np.array([coding.levels == (False, True) for coding in sample.codings])
    varied = sample.n_values > 1
    amounts = sample.numeric & (sample.origins == 0) & (sample.n_values > 2)
    for logs, usable in ((False, (sample.numeric | flags) & varied), (True, amounts)):
        columns = np.flatnonzero(usable)
        if len(columns) > 1 and sample.wanted[columns].any():
            yield from _among(sample, columns, logs)


def _among(sample: Sample, columns: Indices, logs: bool) -> Iterator[Finding]:
    cells = sample.in_units(sample.cells[columns], columns)
    linear = np.log(np.abs(np.where(cells == 0, np.nan, cells))) if logs else cells
    found: list[tuple[Indices, Floats, Finding]] = []
    tried: set[frozenset[int]] = set()
    wanted, others = sample.wanted[columns], _Others(linear)

    def consider(candidates: Iterable[list[int]], additions: int) -> None:
        for members in sorted(candidates, key=len):
            if any(set(terms) <= set(members) for terms, _, _ in found):
                continue
            terms, weights = _fit(others, members, additions)
            if len(terms) < 2 or frozenset(terms) in tried or not wanted[terms].any():
                continue
            tried.add(frozenset(terms))
            complete = ~np.isnan(linear[terms]).any(axis=0)
            relation = _Relation(sample, columns[terms], cells[terms][:, complete], len(columns))
            if finding := relation.as_product(weights) if logs else relation.as_sum(weights):
                found.append((terms, weights, finding))

    consider(
        [*near_dependencies(linear, wanted), *([] if logs else constant_runs(linear))], _ADDITIONS
    )
    if not found:
        return
    # An exact sum hides a rounded relation among its parts, as a gross does the rate of its tax.
    totals = {
        terms[np.argmax(np.abs(w) * np.nanstd(linear[terms], axis=1))] for terms, w, _ in found
    }
    parts = np.array(sorted({j for terms, _, _ in found for j in terms} - totals), np.intp)
    if len(parts) > 1:
        consider(
            (parts[own].tolist() for own in near_dependencies(linear[parts], wanted[parts])), 0
        )
    # Two sums imply a third, which would add nothing.
    basis = np.zeros((0, len(columns)))
    for terms, weights, finding in sorted(found, key=lambda relation: len(relation[0])):
        normal = np.zeros(len(columns))
        normal[terms] = weights / np.linalg.norm(weights)
        normal -= (basis @ normal) @ basis
        if (size := np.linalg.norm(normal)) > 1e-3:
            basis = np.vstack([basis, normal / size])
            yield finding


class _Others:
    """All the columns, among which one may explain what a fit leaves."""

    def __init__(self, cells: Floats) -> None:
        self.cells = cells

    @cached_property
    def _scores(self) -> tuple[Floats, Floats]:
        scores = standardised(self.cells)
        return scores, scores**2

    def explaining(self, rows: Indices, residuals: Floats) -> int:
        """The column that explains much of the residuals in those rows, or −1."""
        (scores, squares), (left, used) = self._scores, np.zeros((2, self.cells.shape[1]))
        left[rows], used[rows] = residuals, 1
        spreads = squares @ used - (scores @ used) ** 2 / len(rows)
        shares = (scores @ left) ** 2 / (np.maximum(spreads, 1e-9) * (left @ left) + 1e-300)
        return int(shares.argmax()) if shares.max() > 0.25 + 10 / len(rows) else -1


def _fit(others: _Others, members: list[int], additions: int) -> tuple[Indices, Floats]:
    """The columns that matter, and weights that make their sum nearly constant."""
    cells = others.cells
    while len(members) > 1:
        rows = np.flatnonzero(~np.isnan(cells[members]).any(axis=0))[:_ROWS]
        part = cells[members][:, rows]
        part -= part.mean(axis=1, keepdims=True)
        part /= (largest := np.abs(part).max(axis=1) + 1e-300)[:, None]
        if len(rows) < len(members) + 3:
            break
        inverse = np.linalg.pinv(part[1:].T)
        slopes = inverse @ part[0]
        residuals = part[0] - slopes @ part[1:]
        noise = max(np.sqrt(residuals @ residuals / (len(rows) - len(members))), 1e-11)
        t = np.abs(slopes) / (noise * np.linalg.norm(inverse, axis=1) + 1e-300)
        if additions and noise > 1e-11 and (extra := others.explaining(rows, residuals)) >= 0:
            members, additions = [*members, *{extra} - {*members}], additions - 1
        elif t.min() < _CLEAR_T:
            # With exact values all idle columns show at once. Otherwise one may mask another.
            idle = t < _CLEAR_T if noise == 1e-11 else t == t.min()
            members, additions = [members[0], *np.array(members[1:])[~idle]], 0
        elif noise**2 < UNEXPLAINED * part[0].var():
            weights, order = (
                np.concatenate([[1], -slopes]) / largest * largest[0],
                np.argsort(members),
            )
            return np.array(members)[order], weights[order]
        else:
            break
    return np.zeros(0, np.intp), np.zeros(0)


class _Relation:
    """Some columns in the rows that have them all, to be put as a rule with round numbers."""

    def __init__(self, sample: Sample, columns: Indices, cells: Floats, n_columns: int) -> None:
        self.sample, self.cells, self.n_columns = sample, cells, n_columns
        self.names = [sample.name(j) for j in columns]
        grid = np.array([grid_of(sample.ordered[j, : sample.counts[j]]) for j in columns])
        self.half_steps = np.where(grid > 0, 0.5 / np.maximum(grid, 1), 0) * sample.steps[columns]
        printed = PRINTING_ERROR * (grid != 1)[:, None] * np.abs(cells)
        self.rounding = self.half_steps[:, None] + printed
        self.precision = 2e-7 if (cells.astype(np.float32) == cells).all() else 1e-9
        self.precision = 1e-14 if (grid == 1).all() else self.precision

    def as_sum(self, weights: Floats) -> Finding | None:
        cells = self.cells
        # A total is the column whose sign no other shares, or else the one that varies most.
        alone = [np.count_nonzero(np.sign(weights) == np.sign(w)) == 1 for w in weights]
        spreads = np.ptp(cells, axis=1) * np.abs(weights)
        # Of two, either may be the round multiple of the other.
        subjects = [1, 0] if len(cells) == 2 else [int(np.lexsort((spreads, alone))[-1])]
        findings = (self._sum_for(k, weights / weights[k]) for k in subjects)
        return min(filter(None, findings), key=lambda finding: len(finding.text), default=None)

    def _sum_for(self, subject: int, weights: Floats) -> Finding | None:
        cells = self.cells
        noise = self.precision * (np.abs(weights) @ np.abs(cells))
        # Among large values a rounded sum may look exact, so that is only what is tried first.
        allowances = [noise] * bool(np.ptp(weights @ cells) <= 200 * noise.max())
        allowances.append(noise + np.abs(weights) @ self.rounding)
        for allowance, rounding in ((a, r) for a in allowances for r in _tidied(weights)):
            tidy, divisor = rounding
            sums = tidy @ cells
            constant = _roundest((sums - allowance).max(), (sums + allowance).min())
            if constant is not None and tidy.all():
                break
        else:
            return None
        misses = np.abs(sums - constant)
        tolerance = 0.0 if (misses <= noise).all() else rounded_up(misses.max(), 1)
        shuffled = np.abs(tidy[:, None] * (_shuffled(cells) - cells) + sums - constant)
        text = _sum_text(self.names, tidy, constant, subject, divisor)
        text += f" within {spell_value(tolerance)}" * bool(tolerance)
        # Of many indicators, one that is shuffled seldom breaks their sum, but all together do.
        apart = tidy @ np.random.default_rng(0).permuted(cells, axis=1) - constant
        together = np.abs(apart) > noise.max() if not tolerance else None
        return self._judged(text, shuffled > tolerance + noise, not tolerance, together)

    def as_product(self, weights: Floats) -> Finding | None:
        cells, loose = self.cells, None
        # The column that stands alone is the one that was worked out, and so rounded.
        subjects = np.argsort([np.count_nonzero(weights * w > 0) for w in weights], kind="stable")
        forms = [(k, np.rint(-2 * weights / weights[k]) / 2) for k in subjects]
        forms = [
            (k, p) for k, p in forms if p.all() and np.abs(p + weights / weights[k]).max() <= 0.1
        ]
        for subject, powers in [(k, p) for k, p in forms if not (p % 1).any()] or forms:
            if len(cells) == 2 and powers.sum() == 0:  # a multiple, which is found as a sum
                continue
            ratios = 1 / np.prod(cells ** powers[:, None], axis=0)
            own = self.rounding[subject] / np.abs(cells[subject]) + 1e-12
            for shares in (own, np.abs(powers) @ (self.rounding / np.abs(cells)) + 1e-12):
                spread = np.abs(ratios) * shares
                factor = _roundest((ratios - spread).max(), (ratios + spread).min())
                if not factor:
                    continue
                text = _product_text(self.names, powers, factor, int(subject))
                changes = np.abs((_shuffled(cells) / cells) ** powers[:, None] - 1)
                misses = np.abs(factor / ratios - 1)
                if shares is own:
                    return self._judged(text, changes > 2 * own, exact=bool(misses.max() < 1e-9))
                within = rounded_up(150 * misses.max(), 1)
                if loose is None or within < loose[0]:
                    loose = within, f"{text} within {spell_value(within)}%", changes > within / 50
        return None if loose is None else self._judged(*loose[1:], exact=False)

    def _judged(
        self, text: str, broken: Mask, exact: bool, together: Mask | None = None
    ) -> Finding | None:
        """The rule, if shuffling any one column breaks it more often than chance could hide."""
        k, n = broken.shape
        shares = broken.sum(axis=1) / (n + 1)
        evidence = -(n - k) * np.log1p(-shares)
        # Each term was the best of all columns, with any of some ten round weights.
        enough = self.sample.threshold(1) + k * math.log(10 * self.n_columns)
        most = evidence.max()
        if together is not None:
            most = max(most, -(n - k) * math.log1p(-together.sum() / (n + 1)))
        if most < enough or evidence.min() < self.sample.threshold(self.n_columns):
            return None
        return Finding(text, n, float(most)) if exact or shares.max() > _LEAST_BROKEN else None


def _shuffled(cells: Floats) -> Floats:
    return cells[:, np.random.default_rng(0).permutation(cells.shape[1])]


def _tidied(weights: Floats) -> Iterator[tuple[Floats, int]]:
    """Ever closer roundings of the weights, each with a divisor that makes them whole, or 1."""
    yield np.rint(weights), 1
    if 1 < (divisor := round(min(1 / np.abs(weights).min(), 1e9))) < 1e9:
        yield np.rint(weights * divisor) / divisor, divisor
    for digits in range(1, 16):
        yield np.array([float(f"{weight:.{digits}g}") for weight in weights]), 1


def _roundest(low: float, high: float) -> float | None:
    """The number with the fewest digits between two."""
    if low <= 0 <= high:
        return 0.0
    shown = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((number for number in shown if low <= number <= high), None)


def _sum_text(
    names: list[str], weights: Floats, constant: float, subject: int, divisor: int
) -> str:
    def added(terms: list[tuple[float, str]]) -> str:
        text = ""
        for weight, name in sorted(terms, key=lambda term: (not term[1], term[0] < 0)):
            size = spell_value(float(f"{abs(weight):.15g}"))
            term = size if not name else name if size == "1" else f"{size} * {name}"
            text += f" {'-' if weight < 0 else '+'} {term}" * bool(weight)
        return text.removeprefix(" + ").strip()

    terms = sorted(zip(weights.tolist(), names, strict=True), key=lambda term: -abs(term[0]))
    if (weights > 0).all():
        return f"{added(terms)} == {spell_value(constant)}"
    others = [(-weight * divisor, name) for weight, name in terms if name != names[subject]]
    right = added([*others, (constant * divisor, "")])
    if divisor > 1:
        right = f"({right}) / {divisor}" if " " in right else f"{right} / {divisor}"
    return f"{names[subject]} == {right}"


def _product_text(names: list[str], powers: Floats, factor: float, subject: int) -> str:
    text = spell_value(factor)
    for k in np.argsort(powers < 0, kind="stable"):
        if k != subject:
            power = f" ** {spell_value(abs(float(powers[k])))}" * bool(abs(powers[k]) != 1)
            text += f" {'*' if powers[k] > 0 else '/'} {names[k]}{power}"
    return f"{names[subject]} == {text.removeprefix('1 * ')}"
