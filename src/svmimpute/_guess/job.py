"""A table made ready for fitting: everything that its columns' tasks share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .._coded import CodedTable, Plan
from .._inputs.background import Background
from .._inputs.encoding import Encoder, NumberEncoding
from .._inputs.lookups import Groups, find_groups
from .._inputs.view import View
from .._models.effort import EFFORTS, Effort
from .._models.target import Target
from .._options.settings import Settings
from .._types import Floats, Indices, Mask


@dataclass(frozen=True, eq=False)
class Job:
    view: View
    holes: Mask
    weights: Floats
    encoder: Encoder
    background: Background
    groups: Mapping[int, Groups]
    plan: Plan
    settings: Settings
    effort: Effort
    seed: int
    n_jobs: int | None

    @classmethod
    def of(cls, table: CodedTable, plan: Plan, settings: Settings, n_jobs: int | None) -> "Job":
        weights = table.row_weights
        encoder = Encoder.fit(table)
        view = View.of(table, encoder)
        conditional = settings.strategy in ("auto", "conditional") and bool(plan.targets)
        effort = EFFORTS[settings.effort].for_rows(len(weights))
        components = effort.components if conditional else 1
        background = Background.fit(encoder, view.design, weights, components)
        groups = find_groups(table.values, {j for t in plan.targets for j in plan.inputs[t]})
        seed = settings.random_state
        if seed is None:
            seed = int(np.random.default_rng().integers(2**32))
        return cls(
            view,
            table.holes,
            weights,
            encoder,
            background,
            groups,
            plan,
            settings,
            effort,
            seed,
            n_jobs,
        )

    def rng(self, *purpose: int) -> np.random.Generator:
        """A stream that depends on the seed and the purpose, and not on the order of tasks."""
        return np.random.default_rng([self.seed, *purpose])

    def examples(self, column: int) -> tuple[Indices, Target]:
        """The rows that a column can learn from, shuffled, and its values there."""
        encoding = self.encoder.encodings[column]
        usable = self.view.known[:, column] & ~np.isnan(self.view.values[:, column])
        # Every column filters the same shuffle. So one more hole, or another order of the columns,
        # leaves nearly the same rows held out, and the fills barely move.
        order = self.rng(0).permutation(len(usable))
        rows = order[(usable & (self.weights > 0))[order]]
        values, weights = self.view.values[rows, column], self.weights[rows]
        weights = weights / weights.mean() if len(rows) else weights
        if isinstance(encoding, NumberEncoding):
            return rows, Target(encoding.standardise(values), weights, None)
        counts = np.bincount(values.astype(np.intp), weights)
        classes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return rows, Target(values, weights, classes)

    def groups_among(self, columns: Indices) -> dict[int, Groups]:
        return {j: self.groups[j] for j in columns.tolist() if j in self.groups}
