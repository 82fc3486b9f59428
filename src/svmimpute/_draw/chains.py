"""Chained equations: each chain draws the incomplete columns in turn, sweep after sweep."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._coded import CodedTable, Plan
from .._models.training import Training
from .._options import Settings
from .._runtime import tasks
from .._runtime.progress import Progress
from .._types import Floats
from .curve import Curve
from .panels import prepare, with_structure
from .settling import Settling
from .state import State
from .step import Step
from .targets import visit_order

SWEEPS = 5  # from a start with the right spread, the traces are level after two or three


@dataclass(frozen=True, eq=False)
class Drawn:
    """One column's share of the chains."""

    values: Floats
    """Chains by holes: the last sweep's values, with NaN where the column does not apply."""
    mean: Floats
    spread: Floats
    """Chains by sweeps, as `mean` is: the standard deviation of the values drawn."""
    inputs: tuple[int, ...] = ()
    """The columns that its model read."""

    @classmethod
    def settled(cls, values: Floats, sweeps: int) -> "Drawn":
        """For a column that needed no chain."""
        moments = np.array([[_mean_and_spread(own)] * sweeps for own in values])
        return cls(values, moments[..., 0], moments[..., 1])


def run_chains(
    table: CodedTable,
    plan: Plan,
    m: int,
    sweeps: int,
    *,
    seed: np.random.SeedSequence,
    n_jobs: int | None,
    progress: Progress | None = None,
    settling: Settling | None = None,
) -> dict[int, Drawn]:
    """Draw the holes of the plan's targets m times."""
    if not plan.targets:
        return {}
    progress = progress or Progress()
    pilot_seed, *chain_seeds = seed.spawn(m + 1)
    table, plan = with_structure(table, plan, pilot_seed)
    order = visit_order(table, plan, settling.first if settling else ())
    # The chains need just one Gaussian, to start from.
    settings = Settings(strategy="mean_mode", random_state=int(pilot_seed.generate_state(1)[0]))
    with tasks.one_blas_thread():
        training = Training.of(table, replace(plan, targets=order), settings, n_jobs)
        training = replace(training, n_jobs=1)
        pilot = State.start(training, training.rng(5))
    progress.add(m * sweeps * len(order))
    prepared = tasks.run(partial(_prepare, pilot), order, n_jobs=n_jobs, progress=progress)
    settling = settling and settling.weighed(pilot, [step.target for step, _ in prepared])
    del pilot
    chain = partial(_run_chain, training, prepared, settling, sweeps)
    chains: list[tuple[list[Floats], Floats]] = tasks.run(
        chain, chain_seeds, n_jobs=n_jobs, progress=progress
    )
    drawn = {}
    for i, (step, _) in enumerate(prepared):
        if (target := step.target).column in plan.targets:
            moments = np.array([moments[i] for _, moments in chains])
            values = np.array([values[i] for values, _ in chains])
            drawn[target.column] = Drawn(
                values, moments[..., 0], moments[..., 1], step.reads(training)
            )
    return drawn


def _prepare(pilot: State, column: int) -> tuple[Step, Curve | None]:
    """The column's step, and the curve with which every chain starts."""
    step = prepare(pilot, column)
    return step, step.fit_curve(pilot, pilot.training.rng(8, column))


def _run_chain(
    training: Training,
    prepared: list[tuple[Step, Curve | None]],
    settling: Settling | None,
    sweeps: int,
    seed: np.random.SeedSequence,
) -> Generator[None, None, tuple[list[Floats], Floats]]:
    """Each target's last values, and their mean and spread after each sweep."""
    rng = np.random.default_rng(seed)
    state = State.start(training, rng)
    steps, curves = [step for step, _ in prepared], [curve for _, curve in prepared]
    moments = np.empty((len(steps), sweeps, 2))
    drawn_dims = set(training.encoder.dims(step.target.column for step in steps))
    closest = None
    linked = set(settling.first) if settling else set()
    last = max(
        (i for i, s in enumerate(steps) if s.target.column in linked), default=len(steps) - 1
    )
    for step in steps[1:]:  # no step reads the first before it is drawn
        step.start(state, rng)
    for sweep in range(sweeps):
        for i, step in enumerate(steps):
            target = step.target
            if _is_refit(sweep) and not drawn_dims.isdisjoint(target.dims):
                curves[i] = step.fit_curve(state, rng)
            values = step.shifted(step.draw(curves[i], state, rng), curves[i], state, rng)
            state.write(target.column, target.holes, values)
            if settling and i == last:
                closest = settling.settle(state, closest)
            yield
        moments[:, sweep] = [_mean_and_spread(state.drawn(step.target)) for step in steps]
    return [state.drawn(step.target) for step in steps], moments


def _mean_and_spread(values: Floats) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan, np.nan
    unit = np.abs(values).max() or 1.0  # so that squares stay within a float's range
    return unit * (values / unit).mean(), unit * (values / unit).std()


def _is_refit(sweep: int) -> bool:
    """SVRs are costly and their inputs settle, so they are refitted at 2, 6, 14 and so on."""
    return sweep > 0 and (sweep + 2).bit_count() == 1
