"""The page's charts, as inline SVG, so that the page needs no plotting library."""

from html import escape

import numpy as np

from .._text import number, shorten, show
from .facts import Distribution, Excerpt, Trace

_WIDTH = 320


def distribution(shares: Distribution) -> str:
    """Observed beside filled values."""
    return _histogram(shares) if shares.ticks else _level_bars(shares)


def strip(shares: np.ndarray) -> str:
    """One column from its first row to its last, darker where more cells are holes."""
    # Even a lone hole among thousands of rows must show.
    shades = np.ceil(shares * 10).astype(int)
    paths = (
        f'<path opacity="{shade / 10}" d="'
        + "".join(f"M{band} 0h1v1h-1z" for band in np.flatnonzero(shades == shade))
        + '"/>'
        for shade in np.unique(shades[shades > 0])
    )
    box = f'viewBox="0 0 {len(shares)} 1" preserveAspectRatio="none"'
    return f'<svg class="strip" {box} aria-hidden="true">{"".join(paths)}</svg>'


def traces(trace: Trace) -> str:
    """Each chain's mean and spread, sweep by sweep."""
    panels = _lines(trace.mean, "mean", 0) + _lines(trace.spread, "standard deviation", 165)
    return _chart(104, "The chains' traces", panels)


def excerpt(rows: Excerpt) -> str:
    """One unit's observed values and fills, joined by a line if they lie along time."""
    left, radius = 66, 2.2 if len(rows.places) <= 50 else 1.5
    xs, ys = left + 4 + (_WIDTH - left - 8) * rows.places, 72 - 52 * rows.heights
    parts = [_text(left, 11, shorten(show(rows.unit), 40), title=rows.unit)]
    for path in ys if rows.ends else ():
        points = "L".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs, path, strict=True))
        parts.append(f'<path class="course" d="M{points}"/>')
    for name, dots in (("observed", ys[:1]), ("filled", ys)):
        shown = np.flatnonzero(rows.filled == (name == "filled"))
        marks = "".join(f"M{xs[k]:.1f} {y:.1f}h0" for k in shown for y in dots[:, k])
        parts.append(f'<path class="dots {name}" stroke-width="{2 * radius}" d="{marks}"/>')
    parts.append(f'<path class="axis" d="M{left} 16V77H{_WIDTH}"/>')
    for tick, label in zip(rows.ticks, rows.labels, strict=True):
        parts.append(_text(left - 3, 75 - 52 * tick, shorten(show(label), 12), "end", "small"))
    for end, x, anchor in zip(rows.ends, (left, _WIDTH), ("start", "end"), strict=False):
        parts.append(_text(x, 89, shorten(show(end), 22), anchor, "small"))
    return _chart(92, "One unit's observed and filled values", "".join(parts))


def _histogram(shares: Distribution) -> str:
    floor, n_bins = 112, len(shares.observed)
    tallest, width = max(shares.observed.max(), shares.filled.max()), _WIDTH / max(n_bins, 4)
    left = (_WIDTH - width * n_bins) / 2
    parts = [f'<path class="grid" d="M0 14H{_WIDTH}"/>', _text(0, 10, f"{tallest:.0%} of cells")]
    for offset, name, heights in (
        (0.06, "observed", shares.observed),
        (0.5, "filled", shares.filled),
    ):
        bars = "".join(
            f"M{left + (k + offset) * width:.1f} {floor}v{-98 * heights[k] / tallest:.1f}"
            f"h{0.44 * width:.1f}V{floor}z"
            for k in np.flatnonzero(heights)
        )
        parts.append(f'<path class="{name}" d="{bars}"/>')
    parts.append(f'<path class="axis" d="M0 {floor}H{_WIDTH}"/>')
    for tick, label in zip(shares.ticks, shares.labels, strict=True):
        x = left + tick * width
        anchor = "start" if x < 1 else "end" if x > _WIDTH - 1 else "middle"
        parts.append(f'<path class="axis" d="M{x:.1f} {floor}v4"/>')
        parts.append(_text(x, floor + 16, label, anchor))
    return _chart(floor + 20, "Observed beside filled values", "".join(parts))


def _level_bars(shares: Distribution) -> str:
    left, longest = 128, max(shares.observed.max(), shares.filled.max())
    parts = []
    for k, label in enumerate(shares.labels):
        top = 25 * k + 2
        parts.append(_text(left - 6, top + 14, shorten(show(label), 19), "end", title=label))
        for y, name, share in (
            (top, "observed", shares.observed[k]),
            (top + 10, "filled", shares.filled[k]),
        ):
            length = (_WIDTH - left - 32) * share / longest
            parts.append(f'<path class="{name}" d="M{left} {y}h{length:.1f}v9H{left}z"/>')
            parts.append(
                f'<text class="small" x="{left + length + 3:.1f}" y="{y + 8}">{share:.0%}</text>'
            )
    return _chart(25 * len(shares.labels) + 2, "Observed beside filled levels", "".join(parts))


def _lines(values: np.ndarray, title: str, left: int) -> str:
    parts = [_text(left, 11, title)]
    if not np.isfinite(values).all():
        return parts[0] + _text(left, 52, "too few holes")
    low, high, n_sweeps = values.min(), values.max(), values.shape[1]
    start, end = left + 46, left + 152
    xs = np.linspace(start, end, n_sweeps)
    heights = (values - low) / (high - low) if high > low else np.full(values.shape, 0.5)
    for chain, ys in enumerate(84 - 62 * heights):
        points = "L".join(f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True))
        parts.append(f'<path class="chain c{chain % 5}" d="M{points}h0"/>')
    parts += [
        f'<path class="axis" d="M{start} 18V88H{end}"/>',
        _text(start - 3, 26, number(high), "end", "small"),
        _text(start - 3, 87, number(low), "end", "small"),
        _text(start, 100, "sweep 1", "start", "small"),
        _text(end, 100, str(n_sweeps), "end", "small"),
    ]
    return "".join(parts)


def _text(
    x: float, y: float, text: str, anchor: str = "start", style: str = "", title: str = ""
) -> str:
    tip = f"<title>{escape(show(title))}</title>" * bool(title)
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text class="{style}" {place}>{escape(text)}{tip}</text>'


def _chart(height: int, label: str, body: str) -> str:
    box = f'viewBox="0 0 {_WIDTH} {height}"'
    return f'<svg class="chart" {box} role="img" aria-label="{escape(label)}">{body}</svg>'
