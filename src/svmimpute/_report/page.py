"""A report as HTML: one self-contained page, or a fragment for a notebook."""

import math
from html import escape
from importlib import resources

from .._text import count, for_notebook, listing, number, percent, shorten, show
from . import methods, rules, svg, wording
from .facts import ColumnReport, Summary
from .wording import Remark, Spell

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Imputation report</title>
"""
_COMBINATIONS_SHOWN = 6
_INPUTS_SHOWN = 40  # as many as a guess uses
_LEGEND = '<span class="key observed"></span>observed <span class="key filled"></span>filled'


def fragment(summary: Summary) -> str:
    """Plain tags only, which take the notebook's own style."""
    parts = [
        _paragraph(wording.headline(summary)),
        _overview(summary),
        _rules(summary),
        _remarks([*wording.cautions(summary), *wording.skipped(summary)]),
        _paragraph(wording.CAVEAT) * wording.validated(summary),
    ]
    return for_notebook("".join(parts))


def whole(summary: Summary, spell: Spell = str) -> str:
    """A page with no script and no outside file."""
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    track = "baseline's" if wording.by_neighbours(summary) else "mean's or mode's"
    key = f"A bar is the error, and its whole track the {track}. {wording.CAVEAT}"
    sections = {
        "Take care": _remarks(wording.cautions(summary, spell)),
        "Skipped": _remarks(wording.skipped(summary, spell)),
        "Columns": _paragraph(key, "aside") * wording.validated(summary)
        + _overview(summary, linked=True),
        "Rules": _rules(summary, spell),
        "Holes": _pattern(summary),
        "Groups and series": _series(summary),
        "Distributions": _cards(wording.modelled(summary), summary.m),
        "Methods": _paragraph(methods.paragraph(summary)) * bool(wording.modelled(summary)),
    }
    anchors = {title: title.lower().replace(" ", "-") for title in sections if sections[title]}
    links = "".join(f'<a href="#{anchor}">{title}</a>' for title, anchor in anchors.items())
    parts = [
        f"{_HEAD}<style>\n{style}</style>\n<h1>Imputation report</h1>",
        _paragraph(wording.headline(summary), "lead"),
        f"<nav>{links}</nav>",
        *(
            f'<section id="{anchor}"><h2>{title}</h2>{sections[title]}</section>'
            for title, anchor in anchors.items()
        ),
    ]
    return "\n".join(parts) + "\n</html>\n"


def _overview(summary: Summary, linked: bool = False) -> str:
    table, rows = wording.overview(summary), []
    for k, (texts, column) in enumerate(zip(table.rows, wording.modelled(summary), strict=True)):
        cells = [escape(text) for text in texts]
        if linked:
            cells[0] = f'<a href="#column-{k}">{cells[0]}</a>'
            cells[-1] = _error_bar(column) + cells[-1]
        rows.append(table.html_row(cells, "weak" * column.no_better))
    return f'<div class="wide">{table.as_html(rows)}</div>' if rows else ""


def _rules(summary: Summary, spell: Spell = str) -> str:
    if not (table := rules.table(summary)).rows:
        return ""
    return f'{_paragraph(spell(rules.lead_in(summary)))}<div class="wide">{table.as_html()}</div>'


def _error_bar(column: ColumnReport) -> str:
    if math.isnan(column.relative_error):
        return ""
    width = min(column.relative_error, 1)
    return f'<span class="track"><span style="width:{width:.0%}"></span></span>'


def _pattern(summary: Summary) -> str:
    pattern, n_rows = summary.pattern, summary.n_rows
    if not pattern.names:
        return ""
    holes = {repr(column.name): column.holes for column in summary.columns}  # NaN is not NaN
    strips = "\n".join(
        f'<span title="{escape(show(name))}">{escape(shorten(show(name), 28))}</span>'
        f"{svg.strip(shares)}<span>{percent(holes[repr(name)] / n_rows)}</span>"
        for name, shares in zip(pattern.names, pattern.shares, strict=True)
    )
    ends = (
        f'<span></span><span class="ends"><i>first row</i><i>row {n_rows:,}</i></span><span></span>'
    )
    combinations = [
        f"{count(n, 'row')} ({percent(n / n_rows)}): {listing(names, 8) or 'no holes'}"
        for names, n in pattern.combinations[:_COMBINATIONS_SHOWN]
        if n > 1
    ]
    return (
        _paragraph("Each strip is a column, darker where more of its cells are holes.", "aside")
        + f'<div class="pattern">{ends}{strips}</div>'
        + "<h3>Commonest combinations of holes in a row</h3>" * bool(combinations)
        + _items(combinations)
    )


def _series(summary: Summary) -> str:
    cards = "\n".join(
        f'<div class="card"><h3>{escape(show(column.name))}</h3>'
        f"{''.join(map(svg.excerpt, column._excerpts))}</div>"
        for column in summary.columns
        if column._excerpts
    )
    advice = "For each column, the rows with most holes, and up to two ordinary sets. " + (
        "Draws should step about as far as the observed values do."
        if summary.m
        else "Best guesses run more smoothly than observed values."
    )
    return _with_legend(advice, cards) if cards else ""


def _with_legend(advice: str, cards: str) -> str:
    return (
        f'<p class="aside">{advice}</p><p class="legend">{_LEGEND}</p>'
        f'<div class="cards">{cards}</div>'
    )


def _cards(columns: list[ColumnReport], m: int) -> str:
    if not columns:
        return ""
    advice = (
        "Each line is a chain, and they should mingle; for levels and dates they follow number "
        "codes. Draws should spread about as widely as the observed values."
        if m
        else "Best guesses spread less than observed values."
    )
    advice += " A shift is no fault if the rows with holes differ from the others."
    cards = "\n".join(_card(k, column) for k, column in enumerate(columns))
    return _with_legend(advice, cards)


def _card(k: int, column: ColumnReport) -> str:
    facts = [count(column.holes, "hole")]
    if column._trace is None:
        facts.append(wording.strategy(column))
    else:
        facts.append(f"R-hat {wording.r_hat(column._trace)}")
    parts = [f"<h3>{escape(show(column.name))}</h3>", _paragraph(" · ".join(facts), "aside")]
    if column.inputs:
        parts.append(_paragraph(f"From {listing(column.inputs, _INPUTS_SHOWN)}.", "aside"))
    if column.no_better:
        parts.append(_paragraph(f"No better than {wording.the_baseline(column)}.", "verdict"))
    elif not math.isnan(column.relative_error):
        parts.append(
            _paragraph(f"Error {wording.verdict(column)} than {wording.the_baseline(column)}'s.")
        )
    if column._distribution is not None:
        parts.append(svg.distribution(column._distribution))
    if column._trace is not None:
        parts.append(svg.traces(column._trace))
    parts.append(_tried(column))
    style = "card weak" if column.no_better else "card"
    return f'<div class="{style}" id="column-{k}">{"".join(parts)}</div>'


def _tried(column: ColumnReport) -> str:
    lines = [
        f"{wording.fill_name(name, column)}: {number(error)}"
        for name, error in column.errors.items()
    ]
    lines += [f"{name}: {reason}" for name, reason in column.dropped.items()]
    note = _paragraph(column.note, "aside") * bool(column.note)
    if not lines:
        return note
    title = escape(f"Strategies tried ({column.metric})")
    return f"<details><summary>{title}</summary>{_items(lines)}{note}</details>"


def _remarks(remarks: list[Remark]) -> str:
    items = "".join(
        f"<li><strong>{escape(remark.text)}:</strong> {escape(remark.names)}</li>"
        for remark in remarks
    )
    return f'<ul class="remarks">{items}</ul>' if remarks else ""


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def _items(lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>" if lines else ""
