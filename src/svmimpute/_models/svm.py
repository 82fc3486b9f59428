"""A column's SVM: a linear trend, then kernel machines in cells of a learnt metric."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svmcore import Kernel

from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._options import Settings
from .._types import Floats, Indices
from .effort import Effort
from .local import LocalMachines
from .machines import Points, Recipe, Trainer
from .metric import Metric, learn_metric
from .scale import UNSCALED, Numbers, Scale
from .scores import Scores
from .search import search
from .target import GUIDING_CLASSES, Target, rank
from .trend import Trend, fit_trend

PILOT_KERNEL = Kernel("exponential", 0.7)  # the γ that the search most often ends near


@dataclass(frozen=True, eq=False)
class SVMModel:
    trend: Trend
    metric: Metric
    machines: LocalMachines
    classes: Indices | None
    scale: Scale

    def scores(self, cases: Cases) -> Scores:
        features = self.trend.features(cases)
        outputs = self.machines.outputs(self.metric.place(features, cases.variances))
        return _scores(outputs, self.trend, self.scale, self.classes, features, cases)


@dataclass(frozen=True, eq=False)
class TunedSVM:
    """All that was learnt on a sample, ready to be trained on every row."""

    lookups: list[tuple[int, int]]
    metric: Metric
    noise: Floats
    """How fast the target's noise grows with the variance in each input, relative to its floor."""
    recipe: Recipe
    cell_rows: int
    numbers: Numbers | None

    @property
    def svm(self) -> "TunedSVM":
        """Itself, where a learner of several parts gives its main one."""
        return self

    def wary(self, trust: float) -> "TunedSVM":
        """For a number: with fills that go only this share of their way from the mean."""
        return replace(self, numbers=self.numbers and replace(self.numbers, trust=trust))

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> SVMModel:
        trend, features, _, scale, target = _detrend(
            cases, target, repeats, self.lookups, self.numbers
        )
        target = _recentred(_discount(target, cases, self.noise), scale, self.recipe.epsilon)
        points = self.metric.place(features, cases.variances)
        del features
        machines = LocalMachines.fit(points, target, self.recipe, self.cell_rows, n_jobs)
        return SVMModel(trend, self.metric, machines, target.classes, scale)


Tune = Callable[[Cases, Target, Cases, Target, Numbers | None], tuple[TunedSVM, Scores]]
"""`tune_svm`, with its later arguments given."""


def tune_svm(
    cases: Cases,
    target: Target,
    held: Cases,
    truth: Target,
    numbers: Numbers | None,
    repeats: Repeats | None,
    settings: Settings,
    effort: Effort,
    quick: bool = False,
) -> tuple[TunedSVM, Scores]:
    """Learn the metric, C and γ, and score the held-out rows. `quick` keeps the starting values.

    All of `cases` inform the trend and the lookups; the machines see the first of them only.
    """
    if quick and numbers is not None:
        numbers = replace(numbers, exact=False, blend=False)
    part = slice(effort.tuning_rows)
    whole = target[part] if numbers is None else numbers.for_trend(target[part])
    trend, features, lookups, scale, target = _detrend(cases, target, repeats, None, numbers)
    cases, features, target = cases[part], features[part], target[part]
    held_features, rest = trend.features(held), truth
    if target.classes is None:
        linear = trend.linear(held_features)[:, 0]
        left = scale.residuals(truth.values, linear, held_features, held)
        rest = replace(truth, values=left)
    if numbers is not None:
        numbers = numbers.like(scale)

    spread = 1.0 if target.classes is not None else max(0.02, float(target.values.std()))
    epsilon = effort.epsilon * spread if settings.epsilon is None else settings.epsilon
    recipe = Recipe(PILOT_KERNEL, 1.0, epsilon, effort.tol * spread)
    rounds = 0 if quick else effort.metric_rounds
    metric, products = learn_metric(
        features,
        cases.variances,
        whole,
        trend.linear.slopes,
        recipe,
        rounds,
        scarcity=effort.scarcity,
    )
    points = metric.place(features, cases.variances)
    held_points = metric.place(held_features, held.variances)

    # A row whose telling inputs are guesses has a noisier target, and deserves a lower C.
    noise = np.zeros(cases.inputs.shape[1])
    if target.classes is None and not quick:
        noise = _noise_growth(target, cases.variances, np.diag(products)[: len(noise)])
    trainer = Trainer(
        points, _recentred(_discount(target, cases, noise), scale, epsilon), held_points
    )
    outputs: dict[Recipe, Floats] = {}

    def loss(recipe: Recipe) -> float:
        outputs[recipe] = trainer.held_outputs(recipe, GUIDING_CLASSES)
        return float(rest.weights @ rest.losses(outputs[recipe]))

    recipe = replace(recipe, kernel=_first_kernel(settings), C=settings.C or recipe.C)
    # Under a learnt metric, the exponential kernel gains next to nothing from another γ.
    tunable = ("rbf", "poly") if effort.economical else ("rbf", "poly", "exponential")
    free_gamma = settings.gamma is None and recipe.kernel.name in tunable
    if not quick:
        recipe = search(loss, recipe, settings.C is None, free_gamma, effort.search_fits, len(held))
    if quick or (target.classes is not None and len(target.classes) > GUIDING_CLASSES):
        outputs[recipe] = trainer.held_outputs(recipe)
    scores = _scores(outputs[recipe], trend, scale, target.classes, held_features, held)
    return TunedSVM(lookups, metric, noise, recipe, effort.cell_rows, numbers), scores


def _first_kernel(settings: Settings) -> Kernel:
    name = settings.kernel or "exponential"
    return Kernel(name, settings.gamma or PILOT_KERNEL.gamma, coef0=1.0 if name == "poly" else 0.0)


def _noise_growth(residuals: Target, variances: Points, sensitivity: Floats) -> Floats:
    """Regress the squared residuals on the variance that the inputs pass on to the target."""
    passed_on, squares = variances @ sensitivity, residuals.values**2
    if not (passed_on.var() > 0 and squares.mean() > 0):
        return 0 * sensitivity
    slope = max(0.0, np.mean((passed_on - passed_on.mean()) * squares) / passed_on.var())
    floor = max(squares.mean() - slope * passed_on.mean(), 0.1 * squares.mean())
    return sensitivity * slope / floor


def _discount(target: Target, cases: Cases, noise: Floats) -> Target:
    relative = 1 + np.einsum("ij,j->i", cases.variances, noise)
    return target.weighted(relative.mean() / relative)


def _recentred(residuals: Target, scale: Scale, epsilon: float) -> Target:
    """Most of an amount's residuals are small and negative, so the tube would lift its mean."""
    if scale.amounts is None:
        return residuals
    ignored = np.average(residuals.values.clip(-epsilon, epsilon), weights=residuals.weights)
    return replace(residuals, values=residuals.values + ignored)


def _detrend(
    cases: Cases,
    target: Target,
    repeats: Repeats | None,
    lookups: list[tuple[int, int]] | None,
    numbers: Numbers | None,
) -> tuple[Trend, Points, list[tuple[int, int]], Scale, Target]:
    """What `fit_trend` gives; and for a number its scale, and what is left for the machines."""
    bent = target if numbers is None else numbers.for_trend(target)
    is_amount = numbers is not None and numbers.target.logs is not None
    trend, features, lookups = fit_trend(cases, bent, repeats, lookups, GUIDING_CLASSES, is_amount)
    if numbers is None:
        if target.classes is None:
            target = replace(target, values=target.values - trend.linear(features)[:, 0])
        return trend, features, lookups, UNSCALED, target
    linear, scale, target = numbers.fit(target, trend.linear, features, cases)
    return replace(trend, linear=linear), features, lookups, scale, target


def _scores(
    outputs: Floats,
    trend: Trend,
    scale: Scale,
    classes: Indices | None,
    features: Points,
    cases: Cases,
) -> Scores:
    if classes is not None:
        return rank(outputs, classes)
    linear = trend.linear(features)[:, 0]
    return Scores.sure(scale.fills(outputs[:, 0], linear, features, cases))
