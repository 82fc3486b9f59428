"""A column's SVM: a linear trend, then kernel machines in cells of a learnt metric."""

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

    def scores(self, cases: Cases) -> Scores:
        features = self.trend.features(cases)
        outputs = self.machines.outputs(self.metric.place(features, cases.variances))
        if self.classes is None:
            outputs += self.trend.linear(features)
        return rank(outputs, self.classes)


@dataclass(frozen=True, eq=False)
class TunedSVM:
    """All that was learnt on a sample, ready to be trained on every row."""

    lookups: list[tuple[int, int]]
    metric: Metric
    noise: Floats
    """How fast the target's noise grows with the variance in each input, relative to its floor."""
    recipe: Recipe
    cell_rows: int

    def train(
        self, cases: Cases, target: Target, repeats: Repeats | None, n_jobs: int | None
    ) -> SVMModel:
        trend, features, _ = fit_trend(cases, target, repeats, self.lookups, GUIDING_CLASSES)
        target = _discount(_detrend(target, trend, features), cases, self.noise)
        points = self.metric.place(features, cases.variances)
        del features
        machines = LocalMachines.fit(points, target, self.recipe, self.cell_rows, n_jobs)
        return SVMModel(trend, self.metric, machines, target.classes)


def tune_svm(
    cases: Cases,
    target: Target,
    held: Cases,
    truth: Target,
    repeats: Repeats | None,
    settings: Settings,
    effort: Effort,
    quick: bool = False,
) -> tuple[TunedSVM, Scores]:
    """Learn the metric, C and γ, and score the held-out rows. `quick` keeps the starting values.

    All of `cases` inform the trend and the lookups; the machines see the first of them only.
    """
    trend, features, lookups = fit_trend(cases, target, repeats, None, GUIDING_CLASSES)
    part = slice(effort.tuning_rows)
    cases, features = cases[part], features[part]
    whole, target = target[part], _detrend(target[part], trend, features)
    held_features = trend.features(held)
    rest = _detrend(truth, trend, held_features)

    scale = 1.0 if target.classes is not None else max(0.02, float(target.values.std()))
    epsilon = effort.epsilon * scale if settings.epsilon is None else settings.epsilon
    recipe = Recipe(PILOT_KERNEL, 1.0, epsilon, effort.tol * scale)
    rounds = 0 if quick else effort.metric_rounds
    metric, products = learn_metric(
        features, cases.variances, whole, trend.linear.slopes, recipe, rounds
    )
    points = metric.place(features, cases.variances)
    held_points = metric.place(held_features, held.variances)

    # A row whose telling inputs are guesses has a noisier target, and deserves a lower C.
    noise = np.zeros(cases.inputs.shape[1])
    if target.classes is None and not quick:
        noise = _noise_growth(target, cases.variances, np.diag(products)[: len(noise)])
    trainer = Trainer(points, _discount(target, cases, noise), held_points)
    outputs: dict[Recipe, Floats] = {}

    def loss(recipe: Recipe) -> float:
        outputs[recipe] = trainer.held_outputs(recipe, GUIDING_CLASSES)
        return float(rest.weights @ rest.losses(outputs[recipe]))

    recipe = replace(recipe, kernel=_first_kernel(settings), C=settings.C or recipe.C)
    # Under a learnt metric, the exponential kernel gains next to nothing from another γ.
    tunable = ("rbf", "poly") if effort.economical else ("rbf", "poly", "exponential")
    free_gamma = settings.gamma is None and recipe.kernel.name in tunable
    if not quick:
        recipe = search(loss, recipe, settings.C is None, free_gamma, effort.search_fits)
    if quick or (target.classes is not None and len(target.classes) > GUIDING_CLASSES):
        outputs[recipe] = trainer.held_outputs(recipe)
    scores = rank(outputs[recipe] + (truth.values - rest.values)[:, None], target.classes)
    return TunedSVM(lookups, metric, noise, recipe, effort.cell_rows), scores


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


def _detrend(target: Target, trend: Trend, features: Points) -> Target:
    if target.classes is not None:
        return target
    return replace(target, values=target.values - trend.linear(features)[:, 0])
