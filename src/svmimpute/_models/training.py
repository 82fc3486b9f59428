"""A table made ready for fitting: all that its columns' models share, for guesses and for draws."""

from dataclasses import dataclass, replace

import numpy as np

from .._coded import CodedTable, Plan
from .._coded.conditions import follow_ups
from .._coded.folds import Splitter
from .._coded.groups import find_groups
from .._inputs.background import Background
from .._inputs.design import Design
from .._inputs.encoding import Encoder, NumberEncoding
from .._inputs.lookups import FOLDS, Repeats
from .._inputs.strategies import Inputs
from .._options import Settings
from .._runtime.tasks import sharing, spread
from .._types import Indices
from .effort import EFFORTS, Effort
from .filters import skipped_sections
from .target import Target

# Even where the holes take only whole clusters, later rows may come from a known one.
_MOST_WHOLE_FOR_LOOKUPS = 0.8
_BACKGROUND_ROWS = 3000  # for a Gaussian that just one column of a wide table uses


@dataclass(frozen=True, eq=False)
class Training:
    table: CodedTable
    design: Design
    encoder: Encoder
    background: Background
    splitter: Splitter
    plan: Plan
    settings: Settings
    effort: Effort
    seed: int
    order: Indices
    """The rows that have weight, shuffled. Every column filters this one order, so one more hole,
    or another order of the columns, leaves nearly the same rows held out."""
    n_jobs: int | None

    @classmethod
    def of(
        cls, table: CodedTable, plan: Plan, settings: Settings, n_jobs: int | None
    ) -> "Training":
        weights = table.row_weights
        conditional = settings.strategy in ("auto", "conditional") and bool(plan.targets)
        effort = EFFORTS[settings.effort].for_rows(len(weights))
        components = effort.components if conditional else 1
        with sharing(n_jobs):
            encoder = Encoder.fit(table)
            design = Design.of(table, encoder)
            background = Background.fit(np.diff(encoder.edges), design.matrix, weights, components)
            read = plan.columns_read
            found = spread(lambda j: find_groups(table.values, [j]), read, len(weights))
        splitter = Splitter(table, {j: groups for each in found for j, groups in each.items()})
        seed = settings.random_state
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        order = np.random.default_rng([seed, 0]).permutation(len(weights))
        order = order[weights[order] > 0]
        return cls(
            table,
            design,
            encoder,
            background,
            splitter,
            plan,
            settings,
            effort,
            seed,
            order,
            n_jobs,
        )

    def rng(self, *purpose: int) -> np.random.Generator:
        """A stream that depends on the seed and the purpose, and not on the order of tasks."""
        return np.random.default_rng([self.seed, *purpose])

    def for_column(self, column: int) -> "Training":
        """With the design that this column's model reads."""
        design, encoder = self.design, self.encoder
        if shown := follow_ups(self.table.conditions, column):
            blank = skipped_sections(self.table, design, encoder, column, shown, self.rng(7))
            design = design.as_shown(shown, encoder, blank)
        return replace(self, design=replace(design, memo=None if design.is_long else {}))

    def examples(self, column: int) -> tuple[Indices, Target]:
        """The rows that a column can learn from, shuffled, and its values there."""
        encoding, values = self.encoder.encodings[column], self.design.values[:, column]
        is_number = isinstance(encoding, NumberEncoding)
        values = encoding.standardise(values) if isinstance(encoding, NumberEncoding) else values
        rows = self.order[(self.design.known[:, column] & ~np.isnan(values))[self.order]]
        values, weights = values[rows], self.table.row_weights[rows]
        weights = weights / weights.mean() if len(rows) else weights
        if is_number:
            return rows, Target(values, weights, None)
        counts = np.bincount(values.astype(np.intp), weights)
        classes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return rows, Target(values, weights, classes)

    def conditional_inputs(self, columns: Indices) -> Inputs:
        """These columns, with a model of them alone to stand in for their holes."""
        dims = self.encoder.dims(columns)
        if not self.background.is_rough:
            return Inputs(columns, dims, self.background.marginal(dims))
        rows, widths = self.order[:_BACKGROUND_ROWS], np.diff(self.encoder.edges)[columns]
        cells = self.design.matrix[np.ix_(rows, dims)]
        return Inputs(columns, dims, Background.fit(widths, cells, self.table.row_weights[rows], 1))

    def repeats(self, column: int, inputs: Indices) -> Repeats:
        """Those of a column's inputs that it may look up."""
        groups, n_levels = self.splitter.groups, self.table.n_levels
        many = frozenset(j for j in groups if n_levels[j] > max(2, self.encoder.encodings[j].width))
        folds = self.splitter.folds(column, FOLDS, self.rng(3), _MOST_WHOLE_FOR_LOOKUPS)
        return Repeats(groups, many, folds).among(inputs)
