"""One column's turn in a sweep: a fresh model, then a value for each hole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._models.effects import DrawnTrend
from .._models.scores import best_allowed
from .._models.tally import Key
from .._models.target import Target
from .._models.training import Training
from .._types import Floats, Indices
from .curve import FOLDS, Curve, leading_parts
from .donors import NEIGHBOURS, Bootstrap, fair_shares, nearest, share_in_reach
from .shifts import shift_levels, shift_numbers
from .state import State
from .targets import DrawTarget
from .tuning import Tuning

_MOST_PARTS = 3  # each costs an SVR a fold, and near donors carry the rest of a category
_LOTS = 4  # more would steady estimates further, and blur a spread that follows the inputs
_LEAST_CHANCE = 0.03  # a linear model's chances mean little below this
_SOME_EVIDENCE = 1.0  # noise passes one time in four; a missed curve biases, a false one widens


@dataclass(frozen=True, eq=False)
class Step:
    """How one column is drawn, where the rows are independent."""

    target: DrawTarget
    tuning: Tuning

    def reads(self, training: Training) -> tuple[int, ...]:
        """The columns that are its inputs."""
        owners = training.encoder.owners[self.target.dims]
        key = [] if self.tuning.key is None else [self.tuning.key.column]
        return tuple(sorted({*owners.tolist(), *self.tuning.groupings, *key}))

    def start(self, state: State, rng: np.random.Generator) -> None:
        """Give the holes a better start than the state's own, if this kind of step has one."""

    def fit_curve(self, state: State, rng: np.random.Generator) -> Curve | None:
        return fit_curve(self.target, self.tuning, state, rng)

    def draw(self, curve: Curve | None, state: State, rng: np.random.Generator) -> Floats:
        return draw_values(self.target, self.tuning, curve, state, rng)

    def shifted(
        self, drawn: Floats, curve: Curve | None, state: State, rng: np.random.Generator
    ) -> Floats:
        """What was drawn, with the column's delta if it has one, as far as that is allowed."""
        target, table = self.target, state.training.table
        if (shift := table.shifts.get(target.column)) is None:
            return drawn
        if shift.levels:
            inputs, points = _with_curve(target, self.tuning, curve, state, rng)

            def regress(signals: Floats) -> DrawnTrend:
                return self.tuning.trend(replace(target, signals=signals), state, inputs, None, rng)

            candidates = [shift_levels(shift, target, drawn, points, regress, rng), drawn]
        else:
            candidates = [shift_numbers(shift, target, drawn, rng)]
        encoding = state.training.encoder.encodings[target.column]
        given = table, state.given(target), target.column, target.holes
        return best_allowed(*given, np.column_stack(candidates), encoding)


def fit_curve(
    target: DrawTarget, tuning: Tuning, state: State, rng: np.random.Generator
) -> Curve | None:
    """SVRs for what the trend leaves of the donors' signals; None if they predict nothing."""
    if tuning.recipe is None:
        return None
    inputs, n = state.inputs(target), target.n_donors
    residuals = target.signals - tuning.trend(target, state, inputs, None, rng).predicted[:n]
    parts = Target(leading_parts(residuals, _MOST_PARTS), target.weights, None)
    if not parts.values.size:
        return None
    folds = state.training.splitter.folds(target.column, FOLDS, rng)[target.rows[:n]]
    curve = Curve.fit(tuning.place(inputs[:n]), parts, tuning.recipe, folds, rng)
    return curve if curve.evidence > _SOME_EVIDENCE else None


def draw_values(
    target: DrawTarget, tuning: Tuning, curve: Curve | None, state: State, rng: np.random.Generator
) -> Floats:
    """An allowed value for each hole."""
    n, training = target.n_donors, state.training
    inputs, points = _with_curve(target, tuning, curve, state, rng)
    bootstrap = Bootstrap.draw(n, rng)
    predicted, residuals = tuning.trend(target, state, inputs, bootstrap.weights, rng)
    # Nearness in the prediction alone would lose whatever else depends on the inputs.
    spread = np.sqrt(predicted.var(axis=0).sum()) + 1e-6
    places = np.hstack([points, predicted / spread], dtype=np.float32)
    # A straight trend carries a residual far. A curve or a level holds only near its data.
    lots = _LOTS if curve is None and target.seen_values is not None else 1
    donors, squares = nearest(places, n, rng, lots)
    # The spread among k donors has k − 1 degrees of freedom.
    support = 1 - 1 / (lots * NEIGHBOURS) if curve is None else share_in_reach(squares)
    if tuning.key is None:
        merits = fair_shares(donors)
    else:
        ids = state.group_ids(target, tuning.key.column)
        unknown = len(training.splitter.groups[tuning.key.column].keys)
        donors, merits = _with_same_key(donors, tuning.key, ids, unknown, rng)
    merits *= target.weights[donors]
    if target.seen_values is None:
        merits *= _level_odds(target.signals, target.signals - residuals, predicted[n:], donors)
        candidates = target.values[donors]
    else:
        candidates = target.seen_values.nearest(predicted[n:, :1] + residuals[donors, 0])
        if target.signals.shape[1] > 1:  # whether an amount is zero is drawn as a level is
            flags = target.signals[:, 1:]
            merits *= _level_odds(flags, flags - residuals[:, 1:], predicted[n:, 1:], donors)
            candidates = np.where(flags[donors, 0], candidates, 0.0)
    pick = partial(bootstrap.pick, donors, support=support, rng=rng)
    return choose(target, state, target.holes, candidates, merits, pick)[0]


def _with_curve(
    target: DrawTarget, tuning: Tuning, curve: Curve | None, state: State, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and their points. The curve is an input, so the trend undoes its shrinkage."""
    inputs = state.inputs(target)
    points = tuning.place(inputs)
    if curve is not None:
        inputs = np.hstack([inputs, curve(points, int(rng.integers(FOLDS)))])
    return inputs, points


def choose(
    target: DrawTarget,
    state: State,
    rows: Indices,
    candidates: Floats,
    merits: Floats,
    pick: Callable[[Floats], Indices],
) -> tuple[Floats, Indices]:
    """An allowed value for each of these rows, and the place of the candidate that was picked."""
    table, encoding = state.training.table, state.training.encoder.encodings[target.column]
    values = state.given(target)
    allowed = table.allows(values, target.column, rows, candidates)
    if not (free := allowed.all()):
        merits = merits * (allowed | ~(allowed * merits).any(axis=1, keepdims=True))
    picked = pick(merits)
    drawn = candidates[np.arange(len(rows)), picked]
    if not free:
        drawn = best_allowed(table, values, target.column, rows, drawn[:, None], encoding)
    return drawn, picked


def _with_same_key(
    near: Indices, key: Key, ids: Indices, unknown: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """As many donors again from each hole's own group, and the merits that its urn gives all."""
    n = len(ids) - len(near)
    members, sizes = np.argsort(ids[:n], kind="stable"), np.bincount(ids[:n], minlength=unknown + 1)
    starts, size = (np.cumsum(sizes) - sizes)[ids[n:], None], sizes[ids[n:], None]
    same = members.take(starts + (rng.random(near.shape) * size).astype(np.intp), mode="clip")
    size = size * (ids[n:, None] != unknown)
    share = np.broadcast_to(size / (size + key.prior), near.shape)
    return np.hstack([near, same]), np.hstack([1 - share, share])


def _level_odds(signals: Floats, at_donors: Floats, at_holes: Floats, donors: Indices) -> Floats:
    """How much likelier each donor's level is at the hole than it was in its own row."""
    there = np.einsum("ij,ij->i", at_donors, signals)[donors]
    here = np.einsum("ij,ikj->ik", at_holes, signals.take(donors, axis=0))
    return np.clip(here, _LEAST_CHANCE, 1) / np.clip(there, _LEAST_CHANCE, 1)
