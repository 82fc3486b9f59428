"""A column's step in a table with groups or time: which rows it is drawn at, and with what."""

from dataclasses import dataclass, replace

import numpy as np

from .._coded import CodedTable, Keys, Plan
from .._models.effects import DrawnTrend, draw_trend
from .._models.linear import Linear
from .._models.scores import best_allowed
from .._panels.constants import find_constants, groups_of, keys_beyond, spread
from .._panels.covariance import Contrasts
from .._panels.layout import Layout, group_means
from .._panels.placing import Placer, coded_key
from .._panels.smoother import levels
from .._types import Floats, Indices
from .curve import Curve
from .scales import rescaled
from .series import SeriesStep
from .state import State
from .step import Step
from .targets import DrawTarget, make_target
from .tuning import Tuning, tune

_BLOCKS = 24  # a series is held out in about so many stretches, each far longer than its memory


def with_structure(
    table: CodedTable, plan: Plan, seed: np.random.SeedSequence
) -> tuple[CodedTable, Plan]:
    """Groups get effects and not inputs, and rows near in time are held out together.

    A row that lacks its group or time is drawn a place here, once for all the chains.
    """
    if table.keys is None:
        return table, plan
    placer = Placer(table.values, table.n_levels, len(table.values), np.random.default_rng(seed))
    keys = placer.place(table.keys)
    table, layout = replace(table, keys=keys), Layout.of(keys)
    # Time stays an input only where no unit has a path along it.
    is_input = keys.time is not None and not layout.step
    labels = keys.columns[:-1] if is_input else keys.columns
    inputs = tuple(
        each if j in keys.columns else tuple(k for k in each if k not in labels)
        for j, each in enumerate(plan.inputs)
    )
    if layout.step:
        stretches = np.arange(len(layout)) * _BLOCKS // len(layout)
        blocks = layout.unit if layout.n_units >= _BLOCKS else stretches
        table = replace(table, units=blocks[layout.places])
    return table, replace(plan, inputs=inputs)


def prepare(pilot: State, column: int) -> Step:
    """The column's step, tuned on a table without holes."""
    training = pilot.training
    keys, target, rng = training.table.keys, make_target(training, column), training.rng(6, column)
    if keys is None:
        return _step(target, None, pilot, rng)
    if column in keys.columns:
        placed = coded_key(training.table.values, keys, column, target.seen_values is None)
        return _KeyStep(target, tune(target, pilot, rng), placed[target.holes])
    layout = Layout.of(keys)
    values = training.table.values[layout.order, column]
    tier = find_constants(layout, values[:, None], [0]).get(0)
    if tier is None:
        return _step(target, keys.take(target.rows), pilot, rng)

    groups, copies = groups_of(layout, tier)[layout.places], spread(layout, values, tier)
    copies = copies[layout.places][target.holes]
    lacking = target.n_donors + np.flatnonzero(np.isnan(copies))
    given, taken = (
        places[np.sort(np.unique(groups[target.rows[places]], return_index=True)[1])]
        for places in (np.arange(target.n_donors), lacking)
    )
    one_each = target.among(given, taken)
    outer = keys_beyond(layout, tier, keys)
    outer = outer and outer.take(groups[one_each.rows])
    inner = _step(one_each, outer, _pooled(pilot, groups), rng)
    return ConstantStep(target, inner.tuning, inner, groups, copies)


def _step(target: DrawTarget, keys: Keys | None, pilot: State, rng: np.random.Generator) -> Step:
    target = rescaled(target, pilot)
    tuning = tune(target, pilot, rng)
    if keys is None:
        return Step(target, tuning)
    layout = Layout.of(keys)
    tuning = _GroupTuning(**vars(tuning), layout=layout)
    if not layout.step:
        return Step(target, tuning)
    encoding = pilot.training.encoder.encodings[target.column]
    return SeriesStep.of(target, tuning, layout, keys.day, encoding)


@dataclass(frozen=True, eq=False)
class _GroupTuning(Tuning):
    """A trend with a freshly drawn effect for each of the groups that the user named."""

    layout: Layout | None = None

    def trend(
        self,
        target: DrawTarget,
        state: State,
        inputs: np.ndarray,
        counts: Floats | None,
        rng: np.random.Generator,
    ) -> DrawnTrend:
        layout, n = self.layout, target.n_donors
        if layout is None or layout.n_units == 1:
            return super().trend(target, state, inputs, counts, rng)
        outer = np.zeros((len(inputs), 1))
        if len(layout.tiers) > 1:
            linear = Linear.fit(inputs[:n], target.signals, target.weights)
            outer = _outer_effects(layout, target.signals - linear(inputs[:n]), rng)
        ids = [layout.unit[layout.places], *(state.group_ids(target, j) for j in self.groupings)]
        signals = target.signals - outer[:n]
        trend = draw_trend(inputs, signals, target.weights, counts, ids, rng)
        return trend._replace(predicted=trend.predicted + outer)


def _outer_effects(layout: Layout, residuals: Floats, rng: np.random.Generator) -> Floats:
    """At every row, one draw of the level of the group that holds its unit."""
    values = np.full((len(layout), residuals.shape[1]), np.nan)
    values[layout.places[: len(residuals)]] = residuals
    known = np.flatnonzero(~np.isnan(values[:, 0]))
    covariance = Contrasts(layout, known).fit(values)
    counts = np.bincount(layout.unit[known], minlength=layout.n_units).astype(np.float64)
    precisions = (counts > 0) / covariance.of_means(counts, layout.spans)
    means = np.nan_to_num(group_means(layout.unit, values))
    drawn = levels(layout, covariance.tiers, means, precisions, rng)
    return drawn[-2][layout.tiers[-2]][layout.places]


@dataclass(frozen=True, eq=False)
class _KeyStep(Step):
    """A group or time is that of the row's place. Without one it is drawn as any column is."""

    placed: Floats

    def fit_curve(self, state: State, rng: np.random.Generator) -> Curve | None:
        return super().fit_curve(state, rng) if np.isnan(self.placed).any() else None

    def draw(self, curve: Curve | None, state: State, rng: np.random.Generator) -> Floats:
        return np.where(np.isnan(self.placed), super().draw(curve, state, rng), self.placed)


@dataclass(frozen=True, eq=False)
class ConstantStep(Step):
    """A hole copies its group's value. Groups without one are drawn as one row each."""

    inner: Step
    groups: Indices
    copies: Floats
    """For each hole, its group's value or NaN."""

    def fit_curve(self, state: State, rng: np.random.Generator) -> Curve | None:
        if not len(self.inner.target.holes):
            return None
        return self.inner.fit_curve(_pooled(state, self.groups), rng)

    def draw(self, curve: Curve | None, state: State, rng: np.random.Generator) -> Floats:
        drawn, target, training = (
            np.full(self.groups.max() + 1, np.nan),
            self.target,
            state.training,
        )
        if len(lacking := self.inner.target.holes):
            turn = curve, _pooled(state, self.groups), rng
            drawn[self.groups[lacking]] = self.inner.shifted(self.inner.draw(*turn), *turn)
        values = np.where(np.isnan(self.copies), drawn[self.groups[target.holes]], self.copies)
        encoding = training.encoder.encodings[target.column]
        given = training.table, state.values, target.column, target.holes
        return best_allowed(*given, values[:, None], encoding)

    def shifted(
        self, drawn: Floats, curve: Curve | None, state: State, rng: np.random.Generator
    ) -> Floats:
        """A copy is known, and `draw` has shifted the rest, a group at a time."""
        return drawn


def _pooled(state: State, groups: Indices) -> State:
    """The state in which each row's inputs are its group's means."""
    return replace(state, matrix=group_means(groups, state.matrix).astype(np.float32)[groups])
