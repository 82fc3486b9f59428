"""The report, as users meet it."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from .._runtime.whole_file import writing
from .._text import not_a_column
from . import methods, page, plots, rules, wording
from .facts import ColumnReport, RuleReport, Summary
from .patterns import PatternTable, tabulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report(Mapping[Hashable, ColumnReport]):
    """What was done to each column of a table, and how well its fills did in validation.

    It prints as text, shows as a table in a notebook, and maps each column's name to its
    figures: `holes`, `strategy`, `error`, `baseline_error`, each candidate's `errors`, and why
    it was `skipped`, if it was.

    Examples
    --------
    >>> import numpy as np
    >>> from svmimpute import SVMImputer
    >>> x = np.linspace(0, 6, 200)
    >>> table = np.column_stack([x, np.sin(x)])
    >>> table[::10, 1] = np.nan
    >>> report = SVMImputer().fit(table).report_
    >>> report[1].holes, report[1].error < report[1].baseline_error
    (20, True)
    """

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._columns = {column.name: column for column in summary.columns}

    def __getitem__(self, name: Hashable) -> ColumnReport:
        return self._columns[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return wording.as_text(self._summary)

    def _repr_html_(self) -> str:
        return page.fragment(self._summary)

    @property
    def rules(self) -> list[RuleReport]:
        """The declared rules, and then those that were found, the ones that changed most first.

        Each has its `text`, as `rules=` takes it, the cells that it `deduced`, and the number of
        rows that had `broken` it already.

        Examples
        --------
        >>> import numpy as np
        >>> from svmimpute import SVMImputer
        >>> parts = np.random.default_rng(0).lognormal(size=(100, 2))
        >>> table = np.column_stack([parts, parts.sum(axis=1)])
        >>> table[:7, 2] = np.nan
        >>> rule = SVMImputer().fit(table).report_.rules[0]
        >>> rule.text, rule.deduced
        ('`2` == `0` + `1`', 7)
        """
        return rules.ranked(self._summary)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the report as one self-contained page, and write it to `path` if given."""
        html = page.whole(self._summary)
        if path is not None:
            with writing(path) as file:
                file.write(html.encode(errors="xmlcharrefreplace"))
        return html

    def pattern(self) -> PatternTable:
        """The combinations of columns that rows lack, and their counts, as mice's `md.pattern`.

        Examples
        --------
        >>> from svmimpute import draw
        >>> nan = float("nan")
        >>> print(draw([[1, 2], [nan, 4], [5, 6], [nan, nan], [7, 3], [nan, 1]]).report.pattern())
        rows  share  0  1
           3  50.0%  .  .
           2  33.3%  x  .
           1  16.7%  x  x
        x marks a hole.
        """
        return tabulate(self._summary.pattern, self._summary.n_rows)

    def methods(self) -> str:
        """A paragraph for a paper's methods section, which says what this run did.

        Examples
        --------
        >>> from svmimpute import draw
        >>> draw([[1, 2], [float("nan"), 4], [5, 6], [7, 3]], m=20).report.methods()[:72]
        'Of 4 rows, values were missing in 0 (25.0%). We made 20 imputations by c'
        """
        return methods.paragraph(self._summary)

    def plot_holes(self) -> "Figure":
        """Plot where in the table each column's holes lie. Needs matplotlib."""
        return plots.holes(self._summary.pattern, self._summary.n_rows)

    def plot_errors(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Plot each column's validation error against its baseline's. Needs matplotlib."""
        return plots.errors(self._chosen(columns))

    def plot_distributions(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Plot each column's observed values beside its fills. Needs matplotlib."""
        return plots.distributions(self._chosen(columns))

    def plot_series(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Plot a few units' values and fills, given `groups` or `time`. Needs matplotlib."""
        return plots.series(self._chosen(columns))

    def plot_traces(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Plot the mean and spread of each chain's draws, sweep by sweep. Needs matplotlib."""
        return plots.traces(self._chosen(columns))

    def _chosen(self, names: Sequence[Hashable] | None) -> list[ColumnReport]:
        if names is None:
            return list(self.values())
        names = [names] if isinstance(names, str | int) else names
        for name in names:
            if name not in self:
                raise ValueError(not_a_column("columns=", name, list(self)))
        return [self[name] for name in names]
