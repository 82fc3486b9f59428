"""What `evaluate` returns, and how it reads."""

import html
import math
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass

from .._text import TextTable, for_notebook, number, shorten, show
from .scores import Score

_LEGEND = (
    "The baseline is the mean or mode, and relative error is the error over the baseline's. "
    "Distance is between the true and the filled values' distributions. For a number, distance "
    "and mean bias are in standard deviations; for a category they are shares. The cells were "
    "hidden at random, in runs or groups if the real holes lie so; those may still be harder."
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How well each method filled the hidden cells. It prints as a table.

    Attributes
    ----------
    scores : tuple
        One for each column and method, with the fields `column`, `method`, `n_hidden`, `metric`,
        `error`, `relative_error`, `distance`, `mean_bias` and `variance_bias`.
        ``evaluation[column, method]`` picks one, and ``pandas.DataFrame(scores)`` takes them all.
    seconds : dict
        The time that each method took to fill the table once.

    Examples
    --------
    >>> import numpy as np
    >>> from svmimpute import evaluate
    >>> result = evaluate(np.random.default_rng(0).normal(size=(100, 2)))
    >>> plain = result[0, "baseline"]
    >>> plain.n_hidden, plain.relative_error, round(plain.variance_bias, 2)
    (20, 1.0, -1.0)
    """

    scores: tuple[Score, ...]
    seconds: dict[str, float]

    @property
    def summary(self) -> dict[str, float]:
        """For each method, its relative error averaged over the columns. Lower is better."""
        return {method: self._average(method, "relative_error") for method in self.seconds}

    def __getitem__(self, key: tuple[Hashable, str]) -> Score:
        for score in self.scores:
            if (score.column, score.method) == key:
                return score
        raise KeyError(f"{key!r} is not a scored column and one of {list(self.seconds)}.")

    def __repr__(self) -> str:
        parts = [f"{title}:\n{table.as_text()}" for title, table in self._tables().items()]
        return "\n\n".join([*parts, textwrap.fill(_LEGEND, 100)])

    def _repr_html_(self) -> str:
        parts = [f"<p>{title}:</p>{table.as_html()}" for title, table in self._tables().items()]
        return for_notebook(f"{''.join(parts)}<p>{html.escape(_LEGEND)}</p>")

    def _average(self, method: str, field: str) -> float:
        values = [getattr(score, field) for score in self.scores if score.method == method]
        known = [value for value in values if not math.isnan(value)]
        if field == "mean_bias":  # too high in one column does not make up for too low in another
            known = [abs(value) for value in known]
        return sum(known) / len(known) if known else math.nan

    def _tables(self) -> dict[str, TextTable]:
        fields = ("relative_error", "distance", "mean_bias", "variance_bias")
        header = [field.replace("_", " ") for field in fields]
        detail, overall = [], []
        for i, score in enumerate(self.scores):
            first = i % len(self.seconds) == 0
            labels = [shorten(show(score.column)), score.metric] if first else ["", ""]
            figures = _figures(*(getattr(score, field) for field in fields))
            detail.append([*labels, show(score.method), number(score.error), *figures])
        for method, seconds in self.seconds.items():
            figures = _figures(*(self._average(method, field) for field in fields))
            overall.append([show(method), *figures, f"{seconds:.2f}"])
        averages = ["method", *header[:2], "|mean bias|", header[3], "seconds"]
        return {
            "By column": TextTable(
                ["column", "metric", "method", "error", *header], detail, range(3)
            ),
            "Averaged over the columns": TextTable(averages, overall, range(1)),
        }


def _figures(*values: float) -> list[str]:
    styles = (".3f", ".3f", "+z.3f", "+z.0%")
    return ["-" if math.isnan(v) else format(v, s) for v, s in zip(values, styles, strict=True)]
