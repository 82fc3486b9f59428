"""The report's charts as matplotlib figures."""

import math
from typing import Any

import numpy as np

from .._options.settings import BASELINE
from .._text import NAME_LENGTH, shorten, show
from .facts import ColumnReport, Distribution, Excerpt, Pattern
from .wording import r_hat, the_baseline, verdict

_OBSERVED, _FILLED, _ERROR, _WEAK = "#8da2b8", "#d9661f", "#40556b", "#dba100"


def holes(pattern: Pattern, n_rows: int) -> Any:
    n_columns = _at_least_one(len(pattern.names), "The table has no holes")
    figure = _figure(9, 1.4 + 0.22 * n_columns)
    axes = figure.subplots()
    extent = (0, n_rows, n_columns - 0.5, -0.5)
    shades = np.ceil(pattern.shares * 10) / 10
    image = axes.imshow(
        shades, "Oranges", aspect="auto", interpolation="nearest", vmin=0, vmax=1, extent=extent
    )
    axes.set_yticks(range(n_columns), [_label(name) for name in pattern.names])
    axes.set_xlabel("row")
    figure.colorbar(image, label="share of holes", shrink=min(1, 15 / n_columns))
    return figure


def errors(columns: list[ColumnReport]) -> Any:
    columns = [column for column in columns if not math.isnan(column.relative_error)]
    _at_least_one(len(columns), "None of these columns has a validation error")
    figure = _figure(7, 1.0 + 0.26 * len(columns))
    axes = figure.subplots()
    ratios = [column.relative_error for column in columns]
    colours = [_WEAK if column.no_better else _ERROR for column in columns]
    plain = all(column.baseline == BASELINE for column in columns)
    texts = [verdict(c) + f" than {the_baseline(c)}" * (not plain) for c in columns]
    bars = axes.barh(range(len(columns)), ratios, color=colours)
    paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.bar_label(bars, texts, padding=3, fontsize="small", bbox=paper)
    axes.axvline(1, color="0.5", linewidth=1, zorder=0)
    axes.set_yticks(range(len(columns)), [_label(column.name) for column in columns])
    axes.set(xlim=(0, max(1, *ratios) * (1.2 if plain else 1.6)), ylim=(len(columns) - 0.5, -0.5))
    axes.set_xlabel(f"validation error ÷ that of the {'mean or mode' if plain else 'baseline'}")
    return figure


def distributions(columns: list[ColumnReport]) -> Any:
    shown = [(c.name, c._distribution) for c in columns if c._distribution is not None]
    across = min(3, _at_least_one(len(shown), "None of these columns was filled"))
    down = math.ceil(len(shown) / across)
    figure = _figure(4 * across, 0.4 + 2.5 * down)
    for place, (name, shares) in enumerate(shown):
        axes = figure.add_subplot(down, across, place + 1)
        axes.set_title(_label(name), fontsize="medium")
        _draw_shares(axes, shares)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def traces(columns: list[ColumnReport]) -> Any:
    shown = [(c.name, c._trace) for c in columns if c._trace is not None]
    _at_least_one(len(shown), "None of these columns has chains, which only draws have")
    figure = _figure(9, 0.4 + 1.9 * len(shown))
    for (name, trace), row in zip(
        shown, figure.subplots(len(shown), 2, squeeze=False), strict=True
    ):
        titles = (f"mean (R-hat {r_hat(trace)})", "standard deviation")
        for axes, values, title in zip(row, (trace.mean, trace.spread), titles, strict=True):
            axes.plot(np.arange(1, values.shape[1] + 1), values.T, marker=".")
            axes.set_title(f"{_label(name)}: {title}", fontsize="medium")
            axes.locator_params(axis="x", integer=True)
    figure.supxlabel("sweep", fontsize="medium")
    return figure


def series(columns: list[ColumnReport]) -> Any:
    columns = [column for column in columns if column._excerpts]
    _at_least_one(len(columns), "None of these columns was filled with groups= or time=")
    across = max(len(column._excerpts) for column in columns)
    figure = _figure(1 + 3.7 * across, 0.5 + 1.9 * len(columns))
    for down, column in enumerate(columns):
        for place, rows in enumerate(column._excerpts):
            axes = figure.add_subplot(len(columns), across, down * across + place + 1)
            title = _label(column.name) + f" ({_label(rows.unit)})" * bool(rows.unit)
            axes.set_title(title, fontsize="medium")
            _draw_excerpt(axes, rows)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _draw_excerpt(axes: Any, rows: Excerpt) -> None:
    if rows.ends:
        axes.plot(rows.places, rows.heights.T, color=_OBSERVED, linewidth=0.7, zorder=0)
    seen, drawn = ~rows.filled, rows.heights[:, rows.filled]
    axes.scatter(rows.places[seen], rows.heights[0, seen], 10, _ERROR, label="observed")
    axes.scatter(np.tile(rows.places[rows.filled], len(drawn)), drawn, 10, _FILLED, label="filled")
    axes.set_xticks(range(len(rows.ends)), [_label(end) for end in rows.ends], fontsize="small")
    axes.set_yticks(rows.ticks, [_label(label, 20) for label in rows.labels], fontsize="small")
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.08, 1.08))


def _draw_shares(axes: Any, shares: Distribution) -> None:
    places = np.arange(len(shares.observed))
    draw = axes.bar if shares.ticks else axes.barh
    draw(places + 0.28, 100 * shares.observed, 0.44, color=_OBSERVED, label="observed")
    draw(places + 0.72, 100 * shares.filled, 0.44, color=_FILLED, label="filled")
    if shares.ticks:
        axes.set_xticks(shares.ticks, shares.labels)
        axes.set_ylabel("% of cells")
    else:
        axes.set_yticks(places + 0.5, [_label(label, 20) for label in shares.labels])
        axes.set_xlabel("% of cells")
        axes.invert_yaxis()


def _label(name: Any, length: int = NAME_LENGTH) -> str:
    """A user's text, with the dollar signs that matplotlib would read as a formula escaped."""
    return shorten(show(name), length).replace("$", r"\$")


def _at_least_one(n: int, otherwise: str) -> int:
    if not n:
        raise ValueError(f"{otherwise}, so there is nothing to plot.")
    return n


def _figure(width: float, height: float) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError:
        raise ImportError(
            "Plots need matplotlib: install it, or use the report's to_html, which does not."
        ) from None
    return pyplot.figure(figsize=(width, height), layout="constrained")
