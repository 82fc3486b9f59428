"""What every chain shares about a column's model: its lookups, its metric and its SVR's recipe."""

from dataclasses import dataclass, replace

import numpy as np

from svmcore import Kernel

from .._inputs.lookups import choose_lookups
from .._models.effects import DrawnTrend, draw_trend
from .._models.linear import Linear
from .._models.machines import Points, Recipe, Trainer
from .._models.metric import Metric, learn_metric
from .._models.svm import PILOT_KERNEL
from .._models.tally import Key, find_key
from .._models.target import Target
from .._types import Floats
from .curve import leading_parts
from .state import State
from .targets import DrawTarget

_LEAST_DONORS = 40  # fewer cannot show a curve
_DONORS_PER_INPUT = 4  # with fewer, the metric that is learnt for a curve follows the noise
_TUNING_ROWS = 1100  # more choose no better, and the cost goes with their square
_LOOKUP_ROWS = 20_000  # a lookup needs several rows a value, of however many values
_HELD_SHARE = 0.3  # as for the guesses
_MOST_GROUPINGS = 3  # each is drawn in every step; the curve follows what further ones would
_METRIC_ROUNDS = 2  # the second finds inputs that act only together
_METRIC_FLOOR = 0.02  # keeps the inputs that set only the spread, which no gradient shows

# Loose, as the trend rescales the curve and the donors put back what it leaves out. The gentle one
# is the default, since a sharp curve's errors differ too little between chains.
_GENTLE = Recipe(Kernel("rbf", gamma=0.3), C=0.25, epsilon=0.2, tol=0.3)
_PILOT = replace(_GENTLE, kernel=PILOT_KERNEL, C=1.0)
_SHARPER = (
    _PILOT,
    replace(_PILOT, C=8.0),
    replace(_GENTLE, kernel=Kernel("rbf", gamma=0.5), C=5.0),
    replace(_GENTLE, kernel=Kernel("rbf", gamma=2.0), C=2.0),
)


@dataclass(frozen=True, eq=False)
class Tuning:
    groupings: tuple[int, ...]
    """The inputs whose values each get an effect, the strongest first."""
    key: Key | None
    metric: Metric | None = None
    """None if there is no input."""
    recipe: Recipe | None = None
    """None where the trend is all the model."""

    def place(self, inputs: Points) -> Points:
        return inputs if self.metric is None else self.metric.place(inputs)[:, :-1]

    def trend(
        self,
        target: DrawTarget,
        state: State,
        inputs: np.ndarray,
        counts: Floats | None,
        rng: np.random.Generator,
    ) -> DrawnTrend:
        """The linear part and freshly drawn effects, at the donors and then the holes."""
        training = state.training
        categories = [j for j in self.groupings if training.table.n_levels[j]]
        if categories:  # their effects take the place of their blocks
            own = np.isin(target.dims, training.encoder.dims(categories))
            inputs = np.delete(inputs, np.flatnonzero(own), axis=1)
        ids = [state.group_ids(target, j) for j in self.groupings]
        return draw_trend(inputs, target.signals, target.weights, counts, ids, rng)


def tune(target: DrawTarget, pilot: State, rng: np.random.Generator) -> Tuning:
    """Learn from a sample of the donors, in a table without holes."""
    training, n = pilot.training, min(target.n_donors, _LOOKUP_ROWS)
    repeats = training.repeats(
        target.column, np.array(training.plan.inputs[target.column], np.intp)
    )
    donors, signals, weights = target.rows[:n], target.signals[:n], target.weights[:n]
    inputs = pilot.inputs(target, slice(n))
    linear = Linear.fit(inputs, signals, weights, penalty=1 + 0.2 * inputs.shape[1])
    residuals = signals - linear(inputs)
    lookups = choose_lookups(repeats, donors, leading_parts(residuals, most=2), weights)
    key = None
    if target.seen_values is None:
        key = find_key(repeats.groups, donors, np.unique(target.values[:n], return_inverse=True)[1])
    tuning = Tuning(tuple(dict.fromkeys(j for j, _ in lookups))[:_MOST_GROUPINGS], key)
    if not inputs.shape[1]:
        return tuning
    if tuning.groupings:
        trend = tuning.trend(target, pilot, pilot.inputs(target), None, rng)
        residuals = signals - trend.predicted[:n]

    held, rest = training.splitter.hold_out(
        target.column, donors, _HELD_SHARE, round(_HELD_SHARE * _TUNING_ROWS), rng
    )
    rest = rest[: _TUNING_ROWS - len(held)]
    features, parts = inputs[rest], leading_parts(residuals, most=1)
    curved = n >= max(_LEAST_DONORS, _DONORS_PER_INPUT * inputs.shape[1]) and bool(parts.size)
    # The metric follows the whole relation, less the groups' effects, in its leading directions.
    whole = residuals + linear(inputs)
    axes = np.linalg.eigh(np.atleast_2d(np.cov(whole.T, bias=True)))[1][:, -3:]
    scale = np.sqrt((residuals @ axes).var(axis=0).mean()) + 0.02
    examples = Target(whole[rest] @ axes / scale, weights[rest] / weights[rest].mean(), None)
    metric, _ = learn_metric(
        features,
        np.zeros_like(features),
        examples,
        linear.slopes @ axes / scale,
        _PILOT,
        _METRIC_ROUNDS * curved,
        _METRIC_FLOOR,
    )
    tuning = replace(tuning, metric=metric)
    if not curved:
        return tuning
    examples = replace(examples, values=parts[rest, 0])
    trainer = Trainer(tuning.place(features), examples, tuning.place(inputs[held]))
    return replace(tuning, recipe=_best_recipe(trainer, parts[held, 0]))


def _best_recipe(trainer: Trainer, truth: Floats) -> Recipe:
    """The one whose outputs correlate best with the truth at the held-out rows."""
    truth, explained = truth - truth.mean(), {}
    for recipe in (_GENTLE, *_SHARPER):
        held = trainer.held_outputs(recipe)[:, 0]
        held = held - held.mean()
        explained[recipe] = max(held @ truth, 0) ** 2 / (held @ held * (truth @ truth) + 1e-12)
    explained[_GENTLE] += 4 / len(truth)  # a sharper one must win by more than chance would
    return max(explained, key=explained.__getitem__)
