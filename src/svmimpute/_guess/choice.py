"""Choosing a column's strategy and tuning its model, on held-out rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from .._inputs.screening import screen
from .._inputs.strategies import LEAST_ROWS, NothingToTrainOn, apply_strategy
from .._models.estimators import Estimator
from .._models.machines import Recipe
from .._models.specialists import overrule, telling_inputs
from .._models.svm import TunedSVM, tune_svm
from .._models.target import Target
from .._models.vote import Vote
from .._options.settings import BASELINE, STRATEGIES
from .._types import Floats, Indices
from .job import Job
from .validation import Judge, is_related, like_the_holes

Learner = TunedSVM | Vote | Estimator

_HELD_SHARE = 0.3
_LEAST_HELD = 2
_POOL_ROWS = 20_000
"""The most rows that the screening, the trend and the lookups see before the final fit."""
_SAMPLE_ROWS = 3000
_MOST_MACHINES = 64
_VOTE_NOTE = "too many levels for one SVM each, so nearby rows vote"
_SHARED_HOLES = 0.4


@dataclass(frozen=True, eq=False)
class Choice:
    """How a column is filled, and the evidence for it."""

    strategy: str
    """The strategy in use, or "baseline" for the mean or mode."""
    errors: Mapping[str, float]
    """The validation error of "baseline" and of each candidate; only the winner's is tuned."""
    error: float
    """That of the strategy in use. NaN if nothing could be held out."""
    dropped: Mapping[str, str] = field(default_factory=dict)
    """The candidates that could not be tried, each with its reason."""
    note: str = ""


@dataclass(frozen=True, eq=False)
class Study:
    """A choice, and what it takes to train the model chosen: nothing, for the mean or mode."""

    choice: Choice
    columns: Indices | None = None
    learner: Learner | None = None
    specialists: Mapping[int, Learner] = field(default_factory=dict)
    """For some inputs, a learner that does without it, for the rows that lack it."""


def study(job: Job, column: int) -> Study:
    """Race the strategies if asked to, tune the winner, and set it against the mean or mode."""
    rows, target = job.examples(column)
    obstacle = _obstacle(target, job.plan.inputs[column])
    if obstacle:
        return Study(Choice(BASELINE, {}, np.nan, note=obstacle))

    trial = _Trial(job, column, rows, target)
    errors = {BASELINE: trial.judge.baseline_error}
    dropped: dict[str, str] = {}
    ranking = [job.settings.strategy]
    if job.settings.strategy == "auto":
        ranking, raced, dropped = trial.race()
        errors |= raced
    note = "no strategy had anything to train on"
    for strategy in ranking:
        try:
            learner, guesses = trial.attempt(strategy)
        except NothingToTrainOn as reason:
            dropped[strategy] = str(reason)
            continue
        specialists: dict[int, Learner] = {}
        if strategy == "conditional":
            specialists, guesses = trial.add_specialists(learner, guesses)
        tied = ranking if trial.complete else [strategy]
        errors |= dict.fromkeys(tied, trial.judge.claim(guesses))
        if trial.judge.beats_baseline(guesses):
            note = _VOTE_NOTE if isinstance(learner, Vote) else ""
            choice = Choice(strategy, errors, errors[strategy], dropped, note)
            return Study(choice, trial.columns, learner, specialists)
        note = "no model was clearly better on held-out cells"
        break
    return Study(Choice(BASELINE, errors, errors[BASELINE], dropped, note))


def _obstacle(target: Target, inputs: tuple[int, ...]) -> str:
    """Why no model can be tried, if so."""
    if len(target.values) and np.ptp(target.values) == 0:
        return "it has only one distinct value"
    if len(target.values) < LEAST_ROWS + _LEAST_HELD:
        return f"it has fewer than {LEAST_ROWS + _LEAST_HELD} observed values to learn from"
    return "" if inputs else "it has no inputs"


class _Trial:
    """One column's rows, split into those held out and a pool to train on."""

    def __init__(self, job: Job, column: int, rows: Indices, target: Target) -> None:
        self._job, self._column = job, column
        view, encoder = job.view, job.encoder
        n_held = min(job.effort.held_rows, max(_LEAST_HELD, int(_HELD_SHARE * len(rows))))
        pool = slice(n_held, n_held + _POOL_ROWS)
        self._rows, self._target = rows[pool], target[pool]

        columns = np.array(job.plan.inputs[column], dtype=np.intp)
        sample = view.design[rows[:_SAMPLE_ROWS]]
        related = is_related(sample[:, encoder.dims(columns)], sample[:, encoder.block(column)])
        self.judge = Judge.of(target[:n_held], target[n_held:], encoder.encodings[column], related)
        if len(columns) > job.effort.most_inputs:
            columns = screen(
                view.design[np.ix_(self._rows[:_SAMPLE_ROWS], encoder.dims(columns))],
                np.repeat(columns, np.diff(encoder.edges)[columns]),
                self._target[:_SAMPLE_ROWS].signals(most=8),
                job.effort.most_inputs,
            )
        self.columns = columns

        to_fill = view.known[job.holes[:, column]]
        hidden = like_the_holes(view.known[rows[:n_held]], to_fill, job.rng(1))
        self._held = view, rows[:n_held]
        if hidden[:, columns].any():
            self._held = view.hiding(rows[:n_held], hidden, encoder), np.arange(n_held)
        self._known = view.known[:, columns][rows]
        self._pool = pool
        self.complete = bool(self._known.all() and not hidden[:, columns].any())
        """Whether no input has a hole, which makes the strategies all the same."""

    def race(self) -> tuple[list[str], dict[str, float], dict[str, str]]:
        """The strategies best first, their untuned errors on a few rows, and the drop-outs."""
        strategies = [name for name in STRATEGIES if name != "auto"]
        if self.complete:
            return strategies, {}, {}
        guesses, dropped = {}, {}
        for strategy in strategies:
            try:
                guesses[strategy] = self.attempt(strategy, quick=True)[1]
            except NothingToTrainOn as reason:
                dropped[strategy] = str(reason)
        ranking = sorted(guesses, key=lambda name: self.judge.error(guesses[name]))
        # A hold-out is noisy, so `conditional` gives way only to a clear win.
        usual = guesses.get("conditional")
        if usual is not None and not self.judge.clearly_better(guesses[ranking[0]], usual):
            ranking.sort(key=lambda name: name != "conditional")
        return ranking, {name: self.judge.claim(guesses[name]) for name in guesses}, dropped

    def add_specialists(
        self, learner: Learner, guesses: Floats
    ) -> tuple[dict[int, Learner], Floats]:
        """The specialists that the effort allows, and the held-out guesses with their help."""
        job, (view, rows) = self._job, self._held
        if not isinstance(learner, TunedSVM) or len(self.columns) < 2:
            return {}, guesses
        is_number = self._target.classes is None
        pays = not job.effort.thrifty or (is_number and bool(learner.lookups))
        n_optional = job.effort.specialists if pays else 0
        # Where an input goes missing together with the target, a specialist is not optional.
        rates = self._known.mean(axis=0) - view.known[rows][:, self.columns].mean(axis=0)
        needed = self.columns[rates > _SHARED_HOLES]
        if not n_optional and not len(needed):
            return {}, guesses

        inputs, _ = apply_strategy(
            "conditional", self.columns, self._known, job.encoder, job.background
        )
        doubts = inputs.read(view, rows).variances.mean(axis=0) * learner.metric.doubts
        owners = np.repeat(self.columns, np.diff(job.encoder.edges)[self.columns])
        found, opinions = {}, []
        settled = learner.recipe if job.effort.thrifty else None
        for rank, lacking in enumerate(telling_inputs(doubts, owners)):
            if rank < n_optional or lacking in needed:
                with suppress(NothingToTrainOn):
                    found[lacking], special = self.attempt(
                        "conditional", without=lacking, settled=settled
                    )
                    lack = ~view.known[rows, lacking]
                    opinions.append((lack, special[lack]))
        return found, overrule(guesses, opinions, is_number)

    def attempt(
        self, strategy: str, quick: bool = False, without: int = -1, settled: Recipe | None = None
    ) -> tuple[Learner, Floats]:
        """A learner under this strategy, and its guesses at the held-out rows.

        It may go `without` one input, and take C and γ from a `settled` recipe.
        """
        job, settings, kept = self._job, self._job.settings, self.columns != without
        if settled is not None:
            settings = replace(settings, C=settled.C, gamma=settled.kernel.gamma)
        inputs, shares = apply_strategy(
            strategy, self.columns[kept], self._known[:, kept], job.encoder, job.background
        )
        learner = self._other_learner()
        # A vote learns nothing of a level that its sample lacks, so it is raced on every row.
        n_rows = job.effort.race_rows if quick and not isinstance(learner, Vote) else None
        shares = shares[self._pool][:n_rows]
        usable = np.flatnonzero(shares)
        if len(usable) < LEAST_ROWS:
            kind = "are complete" if strategy == "complete_rows" else "have any input"
            raise NothingToTrainOn(f"only {len(usable)} of {len(shares)} rows tried {kind}")
        cases = inputs.read(job.view, self._rows[usable], job.n_jobs)
        target = self._target[usable].weighted(shares[usable])
        held = inputs.read(*self._held)
        groups = {} if quick else job.groups_among(inputs.columns)
        if learner is None:
            truth = self.judge.truth
            return tune_svm(cases, target, held, truth, groups, settings, job.effort, quick)
        return learner, learner.train(cases, target, groups, job.n_jobs).predict(held)

    def _other_learner(self) -> Vote | Estimator | None:
        """What takes the place of an SVM for this column, if anything."""
        settings, classes = self._job.settings, self._target.classes
        own = settings.regressor if classes is None else settings.classifier
        if own is not None:
            return Estimator(own, self._job.encoder.encodings[self._column], self._job.seed % 2**32)
        return Vote() if classes is not None and len(classes) > _MOST_MACHINES else None
