"""Selecting a column's strategy and tuning its model, on held-out rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeGuard

import numpy as np

from .._coded.folds import like_the_holes
from .._coded.traits import PLAIN
from .._inputs.design import Cases
from .._inputs.lookups import Repeats
from .._inputs.numbers import NumberEncoding
from .._inputs.screening import screen
from .._inputs.strategies import LEAST_ROWS, Inputs, NothingToTrainOn, apply_strategy
from .._models.estimators import Estimator
from .._models.grades import TunedGrades, tune_grades
from .._models.learner import Learner
from .._models.machines import Recipe
from .._models.scale import Numbers
from .._models.scores import Scores
from .._models.specialists import overrule, telling_inputs
from .._models.svm import Tune, TunedSVM, tune_svm
from .._models.tally import Key, Tally, find_key
from .._models.target import GUIDING_CLASSES, Target
from .._models.training import Training
from .._models.vote import Vote
from .._models.zeros import TunedTwoPart, has_many_zeros, tune_two_parts
from .._options.settings import BASELINE, STRATEGIES
from .._types import Floats, Indices
from .validation import Holdout, goes_with_holes, is_related, is_short_and_related

_HELD_SHARE = 0.3  # more would steady the error, and leave less to tune on
_LEAST_HELD = 2  # one cell has no standard error
_POOL_ROWS = 8000  # past so many, the screening, the trend and the lookups choose no differently
_SAMPLE_ROWS = 3000  # shows any correlation that is worth a model
_DIMS_AN_INPUT, _ROWS_A_DIM = 3, 4  # a short table cannot afford the effort's inputs as wide blocks
_FEW_KEYS = 12  # a linear fit on so few values, or on their indicators, shows what they fix
_MOST_MACHINES = 64  # a category costs one SVM a level, and past this a vote is as good
_SHARED_HOLES = 0.4  # an input that the holes lack this much more often misleads the main model
_SOME_TRUST = 0.7  # keeps nine tenths of a real gain, and halves the harm of a spurious one
_ROWS_TO_SKIP_THE_RACE = 500  # fewer cannot show that holes say nothing, and are soon raced
# Where holes say nothing, these only discard rows, or what the inputs tell of each other.
_NEED_TELLING_HOLES = ("complete_rows", "mean_mode")
_NOT_RACED = "not tried, as the holes in the inputs say nothing of this column"
_WARY_NOTE = "too few cells to validate, so fills lie between the model's and the mean"
_VOTE_NOTE = "too many levels for one SVM each, so nearby rows vote"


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
    inputs: tuple[int, ...] | None = None
    """The columns that the model reads, where that is recorded."""


@dataclass(frozen=True, eq=False)
class Selection:
    """A choice, and what it takes to train the model chosen: nothing, for the mean or mode."""

    choice: Choice
    inputs: Inputs | None = None
    """Those that were kept, with their conditional means."""
    repeats: Repeats | None = None
    learner: Learner | None = None
    specialists: Mapping[int, Learner] = field(default_factory=dict)
    """For some inputs, a learner that does without it, for the rows that lack it."""
    key: Key | None = None


def select(training: Training, column: int) -> Selection:
    """Race the strategies if asked to, tune the winner, and set it against the mean or mode."""
    rows, target = training.examples(column)
    obstacle = _obstacle(target, training.plan.inputs[column])
    if obstacle:
        return Selection(Choice(BASELINE, {}, np.nan, note=obstacle))

    split = _Split(training, column, rows, target)
    holdout = split.holdout
    errors = {BASELINE: holdout.baseline_error}
    dropped: dict[str, str] = {}
    ranking = [training.settings.strategy]
    if training.settings.strategy == "auto":
        ranking, raced, dropped = split.race()
        errors |= raced
    note = "no strategy had anything to train on"
    for strategy in ranking:
        try:
            learner, scores = split.attempt(strategy)
        except NothingToTrainOn as reason:
            dropped[strategy] = str(reason)
            continue
        specialists: dict[int, Learner] = {}
        if strategy == "conditional":
            specialists, scores = split.add_specialists(learner, scores)
        key, scores = split.add_tally(learner, scores)
        tied = ranking if split.complete else [strategy]
        errors |= dict.fromkeys(tied, holdout.claim(scores.best))
        if holdout.beats_baseline(scores.best):
            note = _VOTE_NOTE if isinstance(learner, Vote) else ""
            choice = Choice(strategy, errors, errors[strategy], dropped, note)
            return Selection(choice, split.inputs, split.repeats, learner, specialists, key)
        if split.deserves_some_trust(learner, scores):
            choice = Choice(strategy, errors, errors[strategy], dropped, _WARY_NOTE)
            return Selection(choice, split.inputs, split.repeats, learner.wary(_SOME_TRUST))
        note = "no model was clearly better on held-out cells"
        break
    return Selection(Choice(BASELINE, errors, errors[BASELINE], dropped, note))


def _obstacle(target: Target, inputs: tuple[int, ...]) -> str:
    """Why no model can be tried, if so."""
    if len(target.values) and np.ptp(target.values) == 0:
        return "it has only one distinct value"
    if len(target.values) < LEAST_ROWS + _LEAST_HELD:
        return f"it has fewer than {LEAST_ROWS + _LEAST_HELD} observed values to learn from"
    return "" if inputs else "it has no inputs"


def _is_related(
    training: Training, column: int, rows: Indices, dims: Indices, key: Key | None
) -> bool:
    matrix, encoder = training.design.matrix, training.encoder
    sample = training.splitter.one_of_each(column, rows)[:_SAMPLE_ROWS]
    n_offered = np.diff(encoder.edges)[list(training.plan.inputs[column])].sum()
    block = matrix[sample, encoder.block(column)]
    return key is not None or is_related(matrix[np.ix_(sample, dims)], block, n_offered)


class _Split:
    """One column's rows, split into those held out and a pool to train on."""

    def __init__(self, training: Training, column: int, rows: Indices, target: Target) -> None:
        self._training, self._column, self._every = training, column, target
        design, encoder, effort = training.design, training.encoder, training.effort
        held, rest = training.splitter.hold_out(
            column, rows, _HELD_SHARE, effort.held_rows, training.rng(4)
        )
        self._pool = rest[:_POOL_ROWS]
        self._rows, self._target = rows[self._pool], target[self._pool]

        offered = np.array(training.plan.inputs[column], dtype=np.intp)
        columns = self.columns = self._screened(offered)
        self.inputs = training.conditional_inputs(columns)
        self.repeats = training.repeats(column, offered)
        self._key = None
        if target.classes is not None:
            # Screening sees a key of few values, but may miss one of many.
            many = [j for j, g in self.repeats.groups.items() if len(g.keys) > _FEW_KEYS]
            keys = self.repeats.among(np.union1d(columns, many).astype(np.intp))
            self._key = find_key(keys.groups, rows, target.values)
        related = partial(_is_related, training, column, rows, self.inputs.dims, self._key)
        self.holdout = Holdout.of(target[held], target[rest], encoder.encodings[column], related)

        to_fill = design.known[training.table.holes[:, column]]
        hidden = like_the_holes(design.known[rows[held]], to_fill, training.rng(1))
        self._held = design, rows[held]
        if hidden[:, columns].any():
            self._held = design.hiding(rows[held], hidden, encoder), np.arange(len(held))
        self._known = design.known.take(rows, axis=0).take(columns, axis=1)
        self.complete = bool(self._known.all() and not hidden[:, columns].any())
        """Whether no input has a hole, which makes the strategies all the same."""

    def _screened(self, columns: Indices) -> Indices:
        training, rows = self._training, self._rows[:_SAMPLE_ROWS]
        widths, most = np.diff(training.encoder.edges)[columns], training.effort.most_inputs
        room = max(_DIMS_AN_INPUT * most, len(self._rows) // _ROWS_A_DIM)
        most = min(most, max(most // _DIMS_AN_INPUT, int(room / widths.mean())))
        if len(columns) <= most or self._column in training.plan.named:
            return columns
        cells = training.design.matrix.take(rows, axis=0).take(
            training.encoder.dims(columns), axis=1
        )
        signals = self._target[:_SAMPLE_ROWS].signals(most=8)
        return screen(cells, np.repeat(columns, widths), signals, most)

    def race(self) -> tuple[list[str], dict[str, float], dict[str, str]]:
        """The strategies best first, their untuned errors on a few rows, and the drop-outs."""
        strategies, holdout = [name for name in STRATEGIES if name != "auto"], self.holdout
        if self.complete:
            return strategies, {}, {}
        guesses: dict[str, Floats] = {}
        dropped = dict.fromkeys(_NEED_TELLING_HOLES * self._holes_say_nothing(), _NOT_RACED)
        for strategy in sorted(strategies, key=lambda name: name == "conditional"):
            if strategy == "conditional" and not guesses:
                return [strategy], {}, dropped
            try:
                if strategy not in dropped:
                    guesses[strategy] = self.attempt(strategy, quick=True)[1].best
            except NothingToTrainOn as reason:
                dropped[strategy] = str(reason)
        guesses = {name: guesses[name] for name in strategies if name in guesses}
        ranking = sorted(guesses, key=lambda name: holdout.error(guesses[name]))
        # A hold-out is noisy, so `conditional` gives way only to a clear win.
        usual = guesses.get("conditional")
        if usual is not None and not holdout.clearly_better(guesses[ranking[0]], usual):
            ranking.sort(key=lambda name: name != "conditional")
        return ranking, {name: holdout.claim(guesses[name]) for name in guesses}, dropped

    def _holes_say_nothing(self) -> bool:
        if len(self._rows) < _ROWS_TO_SKIP_THE_RACE or self._held[0] is not self._training.design:
            return False
        signals = self._every[:_SAMPLE_ROWS].signals(GUIDING_CLASSES)
        return not goes_with_holes(self._known[:_SAMPLE_ROWS], signals)

    def deserves_some_trust(self, learner: Learner, scores: Scores) -> TypeGuard[TunedSVM]:
        """Whether the hold-out was too small to tell, and most other columns are related."""
        if not (isinstance(learner, TunedSVM) and learner.numbers is not None):
            return False
        baseline = np.full(len(scores.best), self.holdout.baseline)
        refuted = self.holdout.clearly_better(baseline, scores.best)
        return not refuted and is_short_and_related(self._training, [self._column, *self.columns])

    def add_specialists(
        self, learner: Learner, scores: Scores
    ) -> tuple[dict[int, Learner], Scores]:
        """The specialists that the effort allows, and the held-out scores with their help."""
        training, effort, (design, rows) = self._training, self._training.effort, self._held
        if not isinstance(learner, TunedSVM | TunedTwoPart | TunedGrades) or len(self.columns) < 2:
            return {}, scores
        learner = learner.svm
        is_number = self._target.classes is None
        pays = not effort.economical or (is_number and bool(learner.lookups))
        n_optional = effort.specialists if pays else 0
        # Where an input goes missing together with the target, a specialist is not optional.
        rates = self._known.mean(axis=0) - design.known[rows][:, self.columns].mean(axis=0)
        needed = self.columns[rates > _SHARED_HOLES]
        if not n_optional and not len(needed):
            return {}, scores

        spreads = (
            self.inputs.read(design, rows).variances.mean(axis=0) * learner.metric.input_scales
        )
        owners = training.encoder.owners[self.inputs.dims]
        found, opinions = {}, []
        settled = learner.recipe if effort.economical else None
        for rank, lacking in enumerate(telling_inputs(spreads, owners)):
            if rank < n_optional or lacking in needed:
                with suppress(NothingToTrainOn):
                    found[lacking], special = self.attempt(
                        "conditional", without=lacking, settled=settled
                    )
                    lack = ~design.known[rows, lacking]
                    opinions.append((lack, special[lack]))
        return found, overrule((np.ones(len(rows), bool), scores), opinions, is_number)

    def add_tally(self, learner: Learner, scores: Scores) -> tuple[Key | None, Scores]:
        """The key that fixes the level, unless the held-out scores are better without it."""
        key, (design, rows) = self._key, self._held
        if key is None or isinstance(learner, Estimator):
            return None, scores
        tally = Tally.fit(key, self.repeats.groups[key.column], self._rows, self._target.values)
        revised = tally.revise(scores, design.values, rows)
        worse = self.holdout.error(revised.best) > self.holdout.error(scores.best)
        return (None, scores) if worse else (key, revised)

    def attempt(
        self, strategy: str, quick: bool = False, without: int = -1, settled: Recipe | None = None
    ) -> tuple[Learner, Scores]:
        """A learner under this strategy, and its scores at the held-out rows.

        It may go `without` one input, and take C and γ from a `settled` recipe.
        """
        training, settings, kept = self._training, self._training.settings, self.columns != without
        if settled is not None:
            settings = replace(settings, C=settled.C, gamma=settled.kernel.gamma)
        learner = self._other_learner()
        # A vote learns nothing of a level that its sample lacks, so it is raced on every row.
        n_rows = training.effort.race_rows if quick and not isinstance(learner, Vote) else None
        inputs, shares = apply_strategy(
            strategy, self.inputs, kept, self._known, training.encoder, self._pool[:n_rows]
        )
        usable = np.flatnonzero(shares)
        if len(usable) < LEAST_ROWS:
            kind = "are complete" if strategy == "complete_rows" else "have any input"
            raise NothingToTrainOn(f"only {len(usable)} of {len(shares)} rows tried {kind}")
        cases = inputs.read(training.design, self._rows[usable], training.n_jobs)
        target = self._target[usable].weighted(shares[usable])
        held = inputs.read(*self._held)
        repeats = None if quick else self.repeats.among(inputs.columns)
        if learner is None:
            effort = training.effort
            tune = partial(tune_svm, repeats=repeats, settings=settings, effort=effort, quick=quick)
            return self._tuned(tune, cases, target, held, inputs, quick)
        return learner, learner.train(cases, target, repeats, training.n_jobs).scores(held)

    def _tuned(
        self, tune: Tune, cases: Cases, target: Target, held: Cases, inputs: Inputs, quick: bool
    ) -> tuple[Learner, Scores]:
        """The SVM, or SVMs, that suit the kind of column."""
        training, holdout = self._training, self.holdout
        given, encoding = (cases, target, held, holdout.truth), holdout.encoding
        if isinstance(encoding, NumberEncoding):
            among = training.encoder.numbers_among(inputs.dims)
            numbers = Numbers(encoding, among, training.effort.scarcity)
            if not quick and has_many_zeros(target, encoding):
                return tune_two_parts(tune, *given, numbers)
            return tune(*given, numbers)
        plain = tune(*given, None)
        if (
            quick
            or encoding.width < 3
            or not training.table.traits.get(self._column, PLAIN).ordered
        ):
            return plain
        # Some types are always ordered, and some orders say nothing of the other columns.
        graded = tune_grades(tune, *given, self._every)
        return plain if holdout.clearly_better(plain[1].best, graded[1].best) else graded

    def _other_learner(self) -> Learner | None:
        """What takes the place of an SVM for this column, if anything."""
        training, classes = self._training, self._target.classes
        own = training.settings.regressor if classes is None else training.settings.classifier
        if own is not None:
            return Estimator(own, training.encoder.encodings[self._column], training.seed % 2**32)
        return Vote() if classes is not None and len(classes) > _MOST_MACHINES else None
