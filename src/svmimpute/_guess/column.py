"""One column's model: trained on all its rows, then asked for guesses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._inputs.strategies import Inputs, apply_strategy
from .._inputs.view import View
from .._models.estimators import EstimatorModel
from .._models.specialists import overrule
from .._models.svm import SVMModel
from .._models.vote import VoteModel
from .._types import Floats, Indices
from .choice import Choice, Learner, Study
from .job import Job

_CHUNK_ROWS = 250_000


@dataclass(frozen=True, eq=False)
class ColumnModel:
    inputs: Inputs
    predictor: SVMModel | VoteModel | EstimatorModel
    specialists: Mapping[int, "ColumnModel"]
    """For some inputs, a model for the rows that lack it, the most telling input first."""


Sweep = Mapping[int, ColumnModel | None]
"""Each target's model."""


@dataclass(frozen=True, eq=False)
class Fits:
    """What fitting found for the targets."""

    sweeps: tuple[Sweep, ...]
    choices: Mapping[int, Choice]
    guesses: Mapping[int, Floats]
    """At the holes of the table that was fitted."""


def train(job: Job, column: int, study: Study) -> ColumnModel | None:
    """The model that the study chose; None stands for the mean or mode."""
    if study.learner is None or study.columns is None:
        return None
    rows, target = job.examples(column)

    def trained(learner: Learner, columns: Indices, specialists: dict) -> ColumnModel:
        known = job.view.known[:, columns][rows]
        inputs, shares = apply_strategy(
            study.choice.strategy, columns, known, job.encoder, job.background
        )
        usable = np.flatnonzero(shares)
        predictor = learner.train(
            inputs.read(job.view, rows[usable], job.n_jobs),
            target[usable].weighted(shares[usable]),
            job.groups_among(inputs.columns),
            job.n_jobs,
        )
        return ColumnModel(inputs, predictor, specialists)

    specialists = {
        lacking: trained(learner, study.columns[study.columns != lacking], {})
        for lacking, learner in study.specialists.items()
    }
    return trained(study.learner, study.columns, specialists)


def guess(
    model: ColumnModel | None,
    encoding: NumberEncoding | LevelEncoding,
    view: View,
    rows: Indices,
    n_jobs: int | None,
) -> Floats:
    """The column's values at these rows. A row with none of the inputs takes the mean or mode."""
    guesses = np.full(len(rows), encoding.typical)
    if model is None:
        return guesses
    informed = view.has_any(rows, model.inputs.columns)
    rows = rows[informed]
    opinions = []
    for lacking, specialist in model.specialists.items():
        lack = ~view.known[rows, lacking]
        opinions.append((lack, _predict(specialist, view, rows[lack], n_jobs)))
    found = overrule(
        _predict(model, view, rows, n_jobs), opinions, isinstance(encoding, NumberEncoding)
    )
    guesses[informed] = encoding.restore(found) if isinstance(encoding, NumberEncoding) else found
    return guesses


def _predict(model: ColumnModel, view: View, rows: Indices, n_jobs: int | None) -> Floats:
    found = np.empty(len(rows))
    for start in range(0, len(rows), _CHUNK_ROWS):
        part = slice(start, start + _CHUNK_ROWS)
        found[part] = model.predictor.predict(model.inputs.read(view, rows[part], n_jobs))
    return found
