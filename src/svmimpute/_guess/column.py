"""One column's model: trained on all its rows, then asked for its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from .._coded.conditions import follow_ups
from .._inputs.design import Design
from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._inputs.strategies import Inputs, apply_strategy
from .._models.learner import Learner, Predictor
from .._models.scores import Scores
from .._models.specialists import overrule
from .._models.tally import Tally
from .._models.training import Training
from .._types import Indices
from .selection import Choice, Selection

_CHUNK_ROWS = 250_000  # bounds the memory of the inputs and scores of a long table


@dataclass(frozen=True, eq=False)
class ColumnModel:
    inputs: Inputs
    predictor: Predictor
    specialists: Mapping[int, "ColumnModel"]
    """For some inputs, a model for the rows that lack it, the most telling input first."""
    tally: Tally | None = None
    follow_ups: tuple[int, ...] = ()
    """If the column is a filter question, the inputs that it reads as the table shows them."""


def with_inputs(choice: Choice, model: ColumnModel | None) -> Choice:
    """The choice, with the columns that its trained model reads."""
    if model is None:
        return replace(choice, inputs=())
    key = [] if model.tally is None else [model.tally.column]
    return replace(choice, inputs=tuple(sorted({*model.inputs.columns.tolist(), *key})))


Sweep = Mapping[int, ColumnModel | None]
"""Each target's model."""


@dataclass(frozen=True, eq=False)
class Fits:
    """What fitting found for the targets."""

    sweeps: tuple[Sweep, ...]
    choices: Mapping[int, Choice]
    scores: Mapping[int, Scores]
    """At the holes of the table that was fitted."""


def train_and_score(
    training: Training, column: int, selection: Selection
) -> tuple[ColumnModel | None, Scores]:
    """The model that was selected, and its scores at the column's holes."""
    model = _train(training, column, selection)
    rows, encoding = np.flatnonzero(training.table.holes[:, column]), training.encoder.encodings
    return model, score(model, encoding[column], training.design, rows, training.n_jobs)


def _train(training: Training, column: int, selection: Selection) -> ColumnModel | None:
    """None stands for the mean or mode."""
    if selection.learner is None or selection.inputs is None:
        return None
    rows, target = training.examples(column)
    design, every, key = training.design, selection.inputs, selection.key
    known = design.known.take(rows, axis=0).take(every.columns, axis=1)

    def trained(learner: Learner, without: int = -1) -> tuple[Inputs, Predictor]:
        strategy, kept = selection.choice.strategy, every.columns != without
        inputs, shares = apply_strategy(strategy, every, kept, known, training.encoder)
        usable = np.flatnonzero(shares)
        return inputs, learner.train(
            inputs.read(design, rows[usable], training.n_jobs),
            target[usable].weighted(shares[usable]),
            selection.repeats and selection.repeats.among(inputs.columns),
            training.n_jobs,
        )

    specialists = {
        lacking: ColumnModel(*trained(learner, lacking), {})
        for lacking, learner in selection.specialists.items()
    }
    shown = follow_ups(training.table.conditions, column)
    tally = (
        None
        if key is None
        else Tally.fit(key, training.splitter.groups[key.column], rows, target.values)
    )
    return ColumnModel(*trained(selection.learner), specialists, tally, shown)


def score(
    model: ColumnModel | None,
    encoding: NumberEncoding | LevelEncoding,
    design: Design,
    rows: Indices,
    n_jobs: int | None,
) -> Scores:
    """The column's scores at these rows. A row with none of the inputs takes the mean or mode."""
    typical = Scores.sure(np.full(len(rows), encoding.typical))
    if model is None:
        return typical
    informed = design.has_any(rows, model.inputs.columns)
    rows = rows[informed]
    opinions, left = [], np.ones(len(rows), bool)
    for lacking, specialist in model.specialists.items():
        if (lack := ~design.known[rows, lacking]).any():
            opinions.append((lack, _predict(specialist, design, rows[lack], n_jobs)))
            left &= ~lack
    usual = _predict(model, design, rows[left], n_jobs)
    found = overrule((left, usual), opinions, isinstance(encoding, NumberEncoding))
    if isinstance(encoding, NumberEncoding):
        found = Scores(encoding.restore(found.candidates), found.merits)
    if model.tally is not None:
        found = model.tally.revise(found, design.values, rows)
    if informed.all():
        return found
    return Scores.gathered(len(informed), [(~informed, typical[~informed]), (informed, found)])


def _predict(model: ColumnModel, design: Design, rows: Indices, n_jobs: int | None) -> Scores:
    if 0 < len(rows) <= _CHUNK_ROWS:
        return model.predictor.scores(model.inputs.read(design, rows, n_jobs))
    starts = range(0, len(rows), _CHUNK_ROWS)
    parts = [np.arange(start, min(start + _CHUNK_ROWS, len(rows))) for start in starts]
    return Scores.gathered(
        len(rows), [(p, _predict(model, design, rows[p], n_jobs)) for p in parts]
    )
