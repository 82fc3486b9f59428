"""A column's SVM: a linear trend, then kernel machines in cells of a learnt metric."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svmcore import Kernel

from .._inputs.lookups import Groups
from .._inputs.view import Cases
from .._options.settings import Settings
from .._runtime.tasks import run
from .._types import Floats, Indices
from .effort import Effort
from .machines import Machines, Points, Recipe, Trainer
from .metric import Metric, gradient_products, stretch
from .partition import Partition, split
from .search import search
from .target import Target, decide
from .trend import Trend, fit_trend

_GUIDING_CLASSES = 6
"""The commonest classes, so many of them, guide the lookups, the metric and the search."""
_POWER = 0.4
_GAMMA = 0.7
_SETTLED = 0.7


@dataclass(frozen=True, eq=False)
class SVMModel:
    trend: Trend
    metric: Metric
    partition: Partition
    machines: tuple[Machines, ...]
    """One entry for each cell."""
    classes: Indices | None

    def predict(self, cases: Cases) -> Floats:
        features = self.trend.features(cases)
        points = self.metric.place(features, cases.variances)
        guesses = np.empty(len(cases))
        for cell, rows in self.partition.route(points):
            guesses[rows] = decide(self.machines[cell].scores(points[rows]), self.classes)
        if self.classes is None:
            guesses += self.trend.linear(features)[:, 0]
        return guesses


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
        self, cases: Cases, target: Target, groups: Mapping[int, Groups], n_jobs: int | None
    ) -> SVMModel:
        trend, features, _ = fit_trend(cases, target, groups, self.lookups, _GUIDING_CLASSES)
        target = _discount(_detrend(target, trend, features), cases, self.noise)
        points = self.metric.place(features, cases.variances)
        del features
        partition, members = split(points, self.cell_rows)
        tasks = ((points[rows], target[rows]) for rows in members)
        machines = run(partial(_fit_cell, self.recipe), tasks, n_jobs=n_jobs)
        return SVMModel(trend, self.metric, partition, tuple(machines), target.classes)


def tune_svm(
    cases: Cases,
    target: Target,
    held: Cases,
    truth: Target,
    groups: Mapping[int, Groups],
    settings: Settings,
    effort: Effort,
    quick: bool = False,
) -> tuple[TunedSVM, Floats]:
    """Learn the metric, C and γ, and guess the held-out rows. `quick` keeps the starting values.

    All of `cases` inform the trend and the lookups; the machines see the first of them only.
    """
    trend, features, lookups = fit_trend(cases, target, groups, None, _GUIDING_CLASSES)
    part = slice(effort.tuning_rows)
    cases, features = cases[part], features[part]
    target = _detrend(target[part], trend, features)
    held_features = trend.features(held)
    rest = _detrend(truth, trend, held_features)

    scale = 1.0 if target.classes is not None else max(0.02, float(target.values.std()))
    epsilon = effort.epsilon * scale if settings.epsilon is None else settings.epsilon
    recipe = Recipe(Kernel("exponential", _GAMMA), 1.0, epsilon, effort.tol * scale)
    rounds = 0 if quick else effort.metric_rounds
    metric, products = _learn_metric(features, cases.variances, target, trend, recipe, rounds)
    points = metric.place(features, cases.variances)
    held_points = metric.place(held_features, held.variances)

    # A row whose telling inputs are guesses has a noisier target, and deserves a lower C.
    noise = np.zeros(cases.inputs.shape[1])
    if target.classes is None and not quick:
        noise = _noise_growth(target, cases.variances, np.diag(products)[: len(noise)])
    trainer = Trainer(points, _discount(target, cases, noise), held_points)
    scores: dict[Recipe, Floats] = {}

    def loss(recipe: Recipe) -> float:
        scores[recipe] = trainer.held_scores(recipe, _GUIDING_CLASSES)
        return float(rest.weights @ rest.losses(scores[recipe]))

    recipe = replace(recipe, kernel=_first_kernel(settings), C=settings.C or recipe.C)
    free_gamma = settings.gamma is None and recipe.kernel.name in ("exponential", "rbf", "poly")
    if not quick:
        recipe = search(loss, recipe, settings.C is None, free_gamma, effort.search_fits)
    if quick or (target.classes is not None and len(target.classes) > _GUIDING_CLASSES):
        scores[recipe] = trainer.held_scores(recipe)
    guesses = decide(scores[recipe], target.classes) + (truth.values - rest.values)
    return TunedSVM(lookups, metric, noise, recipe, effort.cell_rows), guesses


def _first_kernel(settings: Settings) -> Kernel:
    name = settings.kernel or "exponential"
    return Kernel(name, settings.gamma or _GAMMA, coef0=1.0 if name == "poly" else 0.0)


def _learn_metric(
    features: Points, variances: Points, target: Target, trend: Trend, recipe: Recipe, rounds: int
) -> tuple[Metric, Floats]:
    """Start from the trend's slopes; each round fits an SVM and follows its gradients.

    A last round that turns the metric far has found what the trend missed, and earns one more.
    """
    slopes = (trend.linear.slopes**2).sum(axis=1)
    # A slope within its own sampling error says nothing of its input.
    chance = (target.values.var() if target.classes is None else 1.0) / len(features)
    products = np.diag(slopes + 0.3 * slopes.mean() + chance)
    metric = Metric.scaled(features, stretch(products, _POWER), variances.shape[1])
    if target.classes is None:
        target = replace(target, values=target.values + trend.linear(features)[:, 0])
    for done in range(1, rounds + 2 if rounds else 0):
        fitted = Trainer(metric.place(features, variances), target).machines(
            recipe, _GUIDING_CLASSES
        )
        if not len(fitted.vectors):
            break
        in_metric = gradient_products(fitted.vectors, fitted.coef, recipe.kernel.gamma)[:-1, :-1]
        products = metric.transform @ in_metric @ metric.transform.T
        before = metric
        metric = Metric.scaled(features, stretch(products, _POWER), variances.shape[1])
        if done >= rounds and metric.likeness(before) > _SETTLED:
            break
    return metric, products


def _noise_growth(residuals: Target, variances: Points, sensitivity: Floats) -> Floats:
    """Regress the squared residuals on the variance that the inputs pass on to the target."""
    doubt, squares = variances @ sensitivity, residuals.values**2
    if not (doubt.var() > 0 and squares.mean() > 0):
        return 0 * sensitivity
    slope = max(0.0, np.mean((doubt - doubt.mean()) * squares) / doubt.var())
    floor = max(squares.mean() - slope * doubt.mean(), 0.1 * squares.mean())
    return sensitivity * slope / floor


def _discount(target: Target, cases: Cases, noise: Floats) -> Target:
    relative = 1 + np.einsum("ij,j->i", cases.variances, noise)
    return target.weighted(relative.mean() / relative)


def _detrend(target: Target, trend: Trend, features: Points) -> Target:
    if target.classes is not None:
        return target
    return replace(target, values=target.values - trend.linear(features)[:, 0])


def _fit_cell(recipe: Recipe, cell: tuple[Points, Target]) -> Machines:
    return Trainer(*cell).machines(recipe)
