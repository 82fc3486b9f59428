"""Chained equations: each chain draws the incomplete columns in turn, sweep after sweep."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._coded import CodedTable, Plan
from .._inputs.encoding import Encoder
from .._inputs.gaussian import Gaussian
from .._runtime import tasks
from .._runtime.progress import Progress
from .._types import Floats, Indices
from .curve import Curve
from .step import draw_values, fit_curve
from .targets import DrawTarget, columns_in_play, make_target
from .tuning import Tuning, tune

SWEEPS = 5
_STOCK_ROWS = 10_000
_BATCH_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Drawn:
    """One column's share of the chains."""

    values: Floats
    """Chains by holes: the last sweep's values."""
    mean: Floats
    spread: Floats
    """Chains by sweeps, as `mean` is: the standard deviation of the values drawn."""


def run_chains(
    table: CodedTable,
    plan: Plan,
    m: int,
    sweeps: int,
    *,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    progress: Progress | None = None,
) -> dict[int, Drawn]:
    """Draw the holes of the plan's targets m times."""
    if not plan.targets:
        return {}
    progress = progress or Progress()
    pilot_seed, *chain_seeds = seed.spawn(m + 1)
    with tasks.one_blas_thread():
        ground = _Ground.survey(table, plan)
        pilot = ground.start(np.random.default_rng(pilot_seed))
    progress.add(m * sweeps * len(ground.targets))
    tunings = tasks.run(
        partial(_tune, pilot),
        zip(ground.targets, pilot_seed.spawn(len(ground.targets)), strict=True),
        n_jobs=n_jobs,
        progress=progress,
    )
    del pilot
    chain = partial(_run_chain, ground, tunings, sweeps, _Ticker(progress))
    chains = tasks.run(chain, chain_seeds, n_jobs=n_jobs, progress=progress)
    drawn = {}
    for i, target in enumerate(ground.targets):
        if target.column in plan.targets:
            moments = np.array([moments[i] for _, moments in chains])
            values = np.array([values[i] for values, _ in chains])
            drawn[target.column] = Drawn(values, moments[..., 0], moments[..., 1])
    return drawn


@dataclass(frozen=True, eq=False)
class _Ground:
    """What every chain starts from, and none changes."""

    encoder: Encoder
    design: NDArray[np.float32]
    """With NaN for holes."""
    dims: Indices
    """The design columns in play, which the Gaussian covers."""
    gaussian: Gaussian
    stock: Floats
    """Some rows of those columns, completed and centred."""
    targets: tuple[DrawTarget, ...]
    """Every incomplete column in play. One that is only an input is drawn too, and not kept."""

    @classmethod
    def survey(cls, table: CodedTable, plan: Plan) -> "_Ground":
        encoder = Encoder.fit(table)
        design = encoder.encode(table)
        columns = columns_in_play(table, plan)
        dims = encoder.dims(columns)
        incomplete = set(np.flatnonzero(table.holes.any(axis=0)))
        targets = tuple(
            make_target(table, encoder, design, j, plan.inputs[j])
            for j in columns
            if j in incomplete
        )
        cells = design[:, dims]
        gaussian = Gaussian.fit(cells, table.weights)
        chances = None if table.weights is None else table.weights / table.weights.sum()
        rows = np.random.default_rng(0).choice(len(cells), _STOCK_ROWS, p=chances)
        stock = gaussian.fill(cells[np.unique(rows)]) - gaussian.means[0]
        return cls(encoder, design, dims, gaussian, stock, targets)

    def start(self, rng: np.random.Generator) -> NDArray[np.float32]:
        """A design whose holes take a random row's values, moved by the Gaussian to fit their own.

        Conditional means are too tame a start: two holes that determine each other keep the
        values that they start with, and so must start with the right spread.
        """
        design = self.design.copy()
        for first in range(0, len(design), _BATCH_ROWS):
            batch = design[first : first + _BATCH_ROWS]
            others = self.stock[rng.integers(len(self.stock), size=len(batch))]
            batch[:, self.dims] = self.gaussian.fill(batch[:, self.dims] - others) + others
        return design


@dataclass(frozen=True)
class _Ticker:
    """Counts a chain's steps while it runs in this process. Sent to another, it counts nothing."""

    progress: Progress | None = None

    def __call__(self) -> None:
        tasks.check_cancelled()
        if self.progress is not None:
            self.progress.step()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Ticker, ()


def _tune(design: NDArray[np.float32], task: tuple[DrawTarget, np.random.SeedSequence]) -> Tuning:
    return tune(task[0], design, np.random.default_rng(task[1]))


def _run_chain(
    ground: _Ground, tunings: list[Tuning], sweeps: int, tick: _Ticker, seed: np.random.SeedSequence
) -> tuple[list[Floats], Floats]:
    """Each target's last values, and their mean and spread after each sweep."""
    rng = np.random.default_rng(seed)
    design = ground.start(rng)
    curves: list[Curve | None] = [None] * len(tunings)
    values = [np.empty(0)] * len(tunings)
    moments = np.empty((len(tunings), sweeps, 2))
    drawn_dims = set(ground.encoder.dims(target.column for target in ground.targets))
    for sweep in range(sweeps):
        for i, (target, tuning) in enumerate(zip(ground.targets, tunings, strict=True)):
            inputs = target.inputs(design)
            if sweep == 0 or (_is_refit(sweep) and not drawn_dims.isdisjoint(target.dims)):
                curves[i] = fit_curve(target, tuning, inputs, rng)
            values[i] = draw_values(target, tuning, curves[i], inputs, rng)
            block = ground.encoder.encodings[target.column].encode(values[i])
            design[target.holes, ground.encoder.block(target.column)] = np.nan_to_num(block)
            unit = np.abs(values[i]).max() or 1.0  # so that squares stay within a float's range
            moments[i, sweep] = unit * (values[i] / unit).mean(), unit * (values[i] / unit).std()
            tick()
    return values, moments


def _is_refit(sweep: int) -> bool:
    """SVRs are costly and their inputs settle, so they are refitted at 2, 6, 14 and so on."""
    return (sweep + 2).bit_count() == 1
