"""A panel's model: constants are copied, series smoothed and corrected, and the rest as usual."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._coded import CodedTable
from .._coded.traits import PLAIN
from .._guess import Choice, TableModel
from .._guess.decide import decide
from .._inputs.calendar import Night
from .._inputs.encoding import Encoder
from .._inputs.numbers import NumberEncoding
from .._models.scores import Scores
from .._runtime.progress import Progress
from .._runtime.tasks import one_blas_thread, run
from .._types import Floats
from .blend import blend
from .finish import Finish
from .memory import Memory
from .panel import Panel
from .series import Clock, Series, Smoothing


@dataclass(frozen=True, eq=False)
class PanelModel:
    rowwise: TableModel
    """The ordinary model, for the columns in `shares`, and the keys of rows that find no place."""
    shares: Mapping[int, Floats]
    """For each column for which it was tried, its share in the fill: by whether the row's unit is
    new, and whether its time is."""
    constants: Mapping[int, int]
    """The columns that are constant, each with its tier."""
    collapsed: Mapping[int, "PanelModel | TableModel"]
    """For each of those tiers, the model of a table with one row for each group or time."""
    blanks: tuple[int, ...]
    """The columns whose being empty is itself an input. Their flags follow the table's columns."""
    nights: Mapping[int, Night]
    """For times of day that run through midnight. They are smoothed as if the day went on."""
    clock: Clock
    series: Mapping[int, Series]
    finishes: Mapping[int, Finish]
    choices: Mapping[int, Choice]
    memory: Memory | None

    @property
    def n_sweeps(self) -> int:
        return 1

    @property
    def encoder(self) -> Encoder:
        return self.rowwise.encoder

    def fill(
        self, table: CodedTable, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> Floats:
        """The table's values with every hole filled."""
        panel = Panel.of(table, self.memory)
        return decide(table, self._scores(panel, n_jobs, progress), self._encoder_for(panel))

    def _encoder_for(self, panel: Panel) -> Encoder:
        """A batch may bring dates or codes that were not fitted, and fills may take those too."""
        table, encodings = panel.source, list(self.encoder.encodings)
        for j, encoding in enumerate(encodings):
            if isinstance(encoding, NumberEncoding) and table.holes[:, j].any():
                own, seen = (v[~np.isnan(v)] for v in (table.values[:, j], panel.values[:, j]))
                if (encoding.settle(own) != own).any():
                    grid = NumberEncoding.fit(seen, traits=table.traits.get(j, PLAIN)).grid
                    encodings[j] = replace(encoding, grid=grid)
        return replace(self.encoder, encodings=tuple(encodings))

    def scores(
        self, table: CodedTable, *, n_jobs: int | None = None, progress: Progress | None = None
    ) -> dict[int, Scores]:
        """For each incomplete column, the scores at its holes."""
        return self._scores(Panel.of(table, self.memory), n_jobs, progress)

    def _scores(
        self, panel: Panel, n_jobs: int | None, progress: Progress | None
    ) -> dict[int, Scores]:
        with one_blas_thread():
            table, panel = panel.source, panel.prepared(self.constants, self.blanks, self.nights)
            scores: dict[int, Scores] = {}
            for tier, model in self.collapsed.items():
                small = panel.collapsed(tier, self.constants)
                scores |= panel.copied(
                    tier, self.constants, small, model.scores(small, n_jobs=n_jobs)
                )
            smoothing = Smoothing(
                panel.companions(), self.clock(panel.layout), panel.values, self.series
            )
            smoothing.run(self.series)
            columns = [
                j
                for j in panel.measures
                if j not in scores and table.holes[:, j].any() and not smoothing.empty[:, j].all()
            ]
            task = partial(_score_column, panel, smoothing, self.series, self.finishes, n_jobs)
            found = run(task, columns, n_jobs=n_jobs, progress=progress, in_turn=panel.is_long)
            scores |= dict(zip(columns, found, strict=True))
            holed = np.flatnonzero(table.holes.any(axis=0)).tolist()
            alone = any(j not in scores or np.any(self.shares.get(j)) for j in holed)
            rowwise = self.rowwise.scores(table, n_jobs=n_jobs) if alone else {}
            return self.combined(panel, scores, rowwise, self._shares_at_holes(panel, smoothing))

    def _shares_at_holes(self, panel: Panel, smoothing: Smoothing) -> dict[int, Floats]:
        """A new unit without a value is as strange to its neighbours as to the ordinary model."""
        if self.memory is None or not self.shares:
            return {j: shares[0, 0] for j, shares in self.shares.items()}
        new, found = self.memory.lacks(panel.keys), {}
        for j in self.shares.keys() & smoothing.smoothers.keys():
            unit, time = (each[np.flatnonzero(panel.source.holes[:, j])] for each in new)
            places = smoothing.wanted[j].searchsorted(panel.hole_places(j))
            found[j] = self.shares[j][
                1 * (unit & ~smoothing.smoothers[j].is_cold[places]), 1 * time
            ]
        return found

    def combined(
        self,
        panel: Panel,
        scores: Mapping[int, Scores],
        rowwise: Mapping[int, Scores],
        shares: Mapping[int, Floats],
    ) -> dict[int, Scores]:
        """For each incomplete column, its scores from the neighbours, the row alone, or both."""
        found = {}
        for j in np.flatnonzero(panel.source.holes.any(axis=0)).tolist():
            if j in panel.keys.columns:
                placed = panel.placed(j)
                lost = np.isnan(placed)
                parts = [(~lost, Scores.sure(placed[~lost])), (lost, rowwise[j][lost])]
                found[j] = Scores.gathered(len(lost), parts)
            elif j in scores:
                found[j] = blend(scores[j], rowwise.get(j), shares.get(j, 0.0), self.nights.get(j))
            else:
                found[j] = rowwise[j]
        return found


def _score_column(
    panel: Panel,
    smoothing: Smoothing,
    series: Mapping[int, Series],
    finishes: Mapping[int, Finish],
    n_jobs: int | None,
    j: int,
) -> Scores:
    scores = finishes.get(j, Finish()).scores(smoothing, j, series, panel.n_levels, n_jobs)
    return panel.at_holes(j, smoothing.wanted[j], scores)
