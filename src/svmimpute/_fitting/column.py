"""One column's model: trained on all its rows, then asked for guesses."""

from dataclasses import dataclass

import numpy as np

from .._inputs.encoding import Floats, Indices, LevelCoding, NumberCoding
from .._inputs.strategies import Inputs, View, apply_strategy
from .._models.estimators import EstimatorModel
from .._models.svm import SVMModel
from .._models.vote import VoteModel
from .choice import Study
from .job import Job

_CHUNK_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class ColumnModel:
    inputs: Inputs
    predictor: SVMModel | VoteModel | EstimatorModel


def train(job: Job, column: int, study: Study) -> ColumnModel | None:
    """The model that the study chose; None stands for the mean or mode."""
    if study.learner is None or study.columns is None:
        return None
    rows, target = job.examples(column)
    known = job.view.known[:, study.columns][rows]
    inputs, shares = apply_strategy(
        study.choice.strategy, study.columns, known, job.encoder, job.background
    )
    usable = np.flatnonzero(shares)
    predictor = study.learner.train(
        inputs.read(job.view, rows[usable], job.n_jobs),
        target[usable].weighted(shares[usable]),
        job.groups_among(inputs.columns),
        job.n_jobs,
    )
    return ColumnModel(inputs, predictor)


def guess(
    model: ColumnModel | None,
    coding: NumberCoding | LevelCoding,
    view: View,
    rows: Indices,
    n_jobs: int | None,
) -> Floats:
    """The column's values at these rows. A row with none of the inputs takes the mean or mode."""
    guesses = np.full(len(rows), coding.typical)
    if model is not None:
        informed = np.flatnonzero(view.known[rows][:, model.inputs.columns].any(axis=1))
        for start in range(0, len(informed), _CHUNK_ROWS):
            part = informed[start : start + _CHUNK_ROWS]
            found = model.predictor.predict(model.inputs.read(view, rows[part], n_jobs))
            guesses[part] = coding.restore(found) if isinstance(coding, NumberCoding) else found
    return guesses
