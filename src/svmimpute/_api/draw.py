"""`draw`, and the completed tables that it returns."""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, overload

import numpy as np

from .._coded import CodedTable
from .._draw import SWEEPS, draw_holes, r_hat
from .._inputs.encoding import Encoder
from .._options import Controls, Settings, taking_options
from .._options.settings import check_count
from .._report import Report, Summary, Trace, describe, with_rules
from .._rules import RuledTable, open_to_shifts, with_leeway
from .._runtime.caller import warn
from .._runtime.progress import showing
from .._runtime.tasks import count_threads
from .._table import Schema
from .._types import Floats, Table
from .filling import code, warn_of_breaches


class Draws(Sequence[Table]):
    """The m completed tables that `draw` made, to iterate over or index.

    A table is built when it is first asked for, and is then kept with any changes made to it, as
    in a list. Where m tables would not fit in memory, loop over `copies`.

    Attributes
    ----------
    report : Report
        What was drawn and what was skipped, as text or as a page.
    traces : dict
        For each drawn column: the `mean` and `spread` of its drawn values, as arrays of chains
        by sweeps, and `r_hat`, which is near 1 when the chains agree.

    Examples
    --------
    >>> table = np.random.default_rng(0).normal(size=(100, 2))
    >>> table[:20, 1] = np.nan
    >>> draws = draw(table, m=3)
    >>> len(draws), draws[0].shape, draws.traces[1].mean.shape
    (3, (100, 2), (3, 5))
    """

    def __init__(
        self,
        table: Table,
        schema: Schema,
        coded: CodedTable,
        fills: Mapping[int, Floats],
        m: int,
        summary: Summary,
    ) -> None:
        self._table = copy.deepcopy(table)  # the caller may go on to change theirs
        self._schema = schema
        self._coded = coded
        self._fills = fills
        self._m = m
        self._kept: dict[int, Table] = {}
        self.report = Report(summary)

    @property
    def traces(self) -> dict[Hashable, Trace]:
        return {name: c._trace for name, c in self.report.items() if c._trace is not None}

    def __len__(self) -> int:
        return self._m

    @overload
    def __getitem__(self, index: int) -> Table: ...
    @overload
    def __getitem__(self, index: slice) -> list[Table]: ...
    def __getitem__(self, index: int | slice) -> Table | list[Table]:
        if isinstance(index, slice):
            return [self[i] for i in range(self._m)[index]]
        if not isinstance(index, Integral):
            raise TypeError(
                f"Draws holds whole tables, by number, and has no item {index!r}. "
                f"Take a table first, as in draws[0][{index!r}]."
            )
        if not -self._m <= index < self._m:
            raise IndexError(f"There is no table {index}: they run from 0 to {self._m - 1}.")
        if (number := int(index) % self._m) not in self._kept:
            self._kept[number] = self._build(number)
        return self._kept[number]

    def copies(self) -> Iterator[Table]:
        """Each table as it was drawn, built afresh and not kept.

        Examples
        --------
        >>> draws = draw(np.array([[1.0], [1.0], [np.nan]]), m=2)
        >>> draws[0][:] = 0
        >>> [float(table.sum()) for table in draws], [float(t.sum()) for t in draws.copies()]
        ([0.0, 3.0], [3.0, 3.0])
        """
        return map(self._build, range(self._m))

    def _build(self, index: int) -> Table:
        return self._schema.restore(self._table, _completed(self._coded, self._fills, index))

    def __iter__(self) -> Iterator[Table]:
        return (self[i] for i in range(self._m))

    def __repr__(self) -> str:
        holes = sum(drawn.shape[1] for drawn in self._fills.values())
        return f"<Draws: m={self._m}, rows={len(self._coded.values):,}, holes drawn={holes:,}>"


@taking_options("draw")
def draw(table: Table, m: int = 5, *, max_iter: int = SWEEPS, **options: Any) -> Draws[Table]:
    """Complete a table m times with random draws, for multiple imputation.

    Analyse each completed table as if it had no holes, and combine the analyses with `pool`.
    Every drawn value is one that was observed in its column, unless a rule or `delta` calls for
    another.

    Parameters
    ----------
    table : pandas or Polars DataFrame, Arrow Table, or 2-D array
        NaN, None, NA, NaT, nulls and masked cells are holes. It is not changed.
    m : int, default=5
        The number of completed tables. Each comes from a chain of its own, so a larger m adds
        tables and keeps the first ones.
    max_iter : int, default=5
        The sweeps over the columns that each chain makes.
    **options

    Returns
    -------
    Draws
        A sequence of m tables, each of the same kind as `table`.

    See Also
    --------
    impute : One best guess for each hole, for prediction.

    Examples
    --------
    >>> from svmimpute import pool
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=400)
    >>> y = x + rng.normal(size=400)
    >>> y[(x > 0) & (rng.random(400) < 0.6)] = np.nan
    >>> tables = list(draw(np.column_stack([x, y]), m=10))
    >>> mean = pool([t[:, 1].mean() for t in tables], [t[:, 1].var() / 400 for t in tables])
    >>> mean.ci_low < 0 < mean.ci_high
    True
    """
    controls, settings = Controls.among(options), Settings.among(options)
    n_jobs, progress = options["n_jobs"], options["progress"]
    check_count("m", m)
    check_count("max_iter", max_iter)
    count_threads(n_jobs)
    schema, coded, plan, declared = code(table, controls)
    ruled = RuledTable(open_to_shifts(with_leeway(declared.book(coded, plan)), coded.shifts), coded)
    for j in coded.shifts.keys() & ruled.book.leaders:
        warn(
            f"delta= has no effect on {schema.names[j]!r}, which follows from other columns by a "
            "rule. Shift those, or drop the rule; find_rules=False drops one that was found."
        )
    seed = np.random.SeedSequence(settings.random_state)
    with showing("Drawing", progress) as steps:
        drawn = draw_holes(ruled, plan, m, max_iter, seed=seed, n_jobs=n_jobs, progress=steps)
    fills = {j: column.values for j, column in drawn.items()}
    traces = {j: Trace(c.mean, c.spread, r_hat(c.mean)) for j, c in drawn.items()}
    inputs = {j: column.inputs for j, column in drawn.items()}
    summary = describe(
        schema, coded, fills, None, traces, None, inputs, settings, encoder=Encoder.fit(coded)
    )
    if ruled.book.rules:
        first = _completed(coded, fills, 0)
        warn_of_breaches(ruled, first)
        summary = with_rules(summary, ruled, first)
    return Draws(table, schema, coded, fills, int(m), summary)


def _completed(coded: CodedTable, fills: Mapping[int, Floats], index: int) -> Floats:
    values = coded.values.copy()
    for j, drawn in fills.items():
        values[coded.holes[:, j], j] = drawn[index]
    return values
