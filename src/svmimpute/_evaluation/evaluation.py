"""What `evaluate` returns, and how it reads."""

import html
import math
import textwrap
from collections.abc import Hashable
from dataclasses import dataclass

from .._report.wording import number, shorten, show
from .scores import Score

_LEGEND = (
    "Relative error is the error over the mean's or mode's. Distance is between the true and the "
    "filled values' distributions. For a number, distance and mean bias are in standard "
    "deviations; for a category they are shares. The cells were hidden completely at random, and "
    "the table's real holes may be harder."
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
    >>> plain = result[0, "mean/mode"]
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
        parts = [f"{title}:\n{_aligned(rows, words)}" for title, rows, words in self._tables()]
        return "\n\n".join([*parts, textwrap.fill(_LEGEND, 100)])

    def _repr_html_(self) -> str:
        tables = (_as_html(*table) for table in self._tables())
        return f"<div>{''.join(tables)}<p>{html.escape(_LEGEND)}</p></div>"

    def _average(self, method: str, field: str) -> float:
        values = [getattr(score, field) for score in self.scores if score.method == method]
        known = [value for value in values if not math.isnan(value)]
        if field == "mean_bias":  # too high in one column does not make up for too low in another
            known = [abs(value) for value in known]
        return sum(known) / len(known) if known else math.nan

    def _tables(self) -> list[tuple[str, list[list[str]], int]]:
        """Each table's title, its rows under a header, and how many of its columns hold words."""
        fields = ("relative_error", "distance", "mean_bias", "variance_bias")
        header = [field.replace("_", " ") for field in fields]
        detail = [["column", "measure", "method", "error", *header]]
        for i, score in enumerate(self.scores):
            first = i % len(self.seconds) == 0
            labels = [shorten(show(score.column), 32), score.metric] if first else ["", ""]
            figures = _figures(*(getattr(score, field) for field in fields))
            detail.append([*labels, show(score.method), number(score.error), *figures])
        overall = [["method", *header[:2], "|mean bias|", header[3], "seconds"]]
        for method, seconds in self.seconds.items():
            figures = _figures(*(self._average(method, field) for field in fields))
            overall.append([show(method), *figures, f"{seconds:.2f}"])
        return [("By column", detail, 3), ("Averaged over the columns", overall, 1)]


def _figures(*values: float) -> list[str]:
    styles = (".3f", ".3f", "+z.3f", "+z.0%")
    return ["-" if math.isnan(v) else format(v, s) for v, s in zip(values, styles, strict=True)]


def _aligned(rows: list[list[str]], words: int) -> str:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    sides = [str.ljust] * words + [str.rjust] * (len(widths) - words)
    return "\n".join(
        "  ".join(side(cell, width) for side, cell, width in zip(sides, row, widths, strict=True))
        for row in rows
    )


def _as_html(title: str, rows: list[list[str]], words: int) -> str:
    lines = (
        "".join(
            f'<{tag} style="text-align: {"left" if place < words else "right"}">'
            f"{html.escape(cell)}</{tag}>"
            for place, cell in enumerate(row)
        )
        for tag, row in zip(["th"] + ["td"] * (len(rows) - 1), rows, strict=True)
    )
    # The class keeps a notebook from setting text between dollar signs as mathematics.
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{title}</caption>{body}</table>'
