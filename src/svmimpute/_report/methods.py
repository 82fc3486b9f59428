"""A paragraph for a paper's methods section, which says only what this very run did."""

from collections.abc import Iterable, Iterator

from .._options.settings import BASELINE
from .._text import count, listing, percent, show
from .facts import ColumnReport, Summary
from .rules import listed

_NAMED = 8  # a longer list belongs in a table


def paragraph(summary: Summary) -> str:
    filled = [c for c in summary.columns if c.holes and not c.skipped]
    if not filled:
        return "No values were imputed."
    how = _draws(summary, filled) if summary.m else _guesses(summary, filled)
    return " ".join([_extent(summary, filled), *how])


def _extent(summary: Summary, filled: list[ColumnReport]) -> str:
    n_rows, by_holes = summary.n_rows, sorted(filled, key=lambda c: -c.holes)
    shares = (
        f"{show(c.name)} ({percent(c.holes / (n_rows - c.not_applicable))})" for c in by_holes
    )
    text = f"Of {count(n_rows, 'row')}, values were missing in {_and(shares)}."
    if left := [c.name for c in summary.columns if c.holes and c.skipped]:
        text += f" Those missing in {_and(left)} were left so."
    return text


def _draws(summary: Summary, filled: list[ColumnReport]) -> Iterator[str]:
    procedure = summary.procedure
    sweeps = max((c._trace.mean.shape[1] for c in filled if c._trace), default=0)
    seed = "" if procedure.seed is None else f", seed {procedure.seed}"
    yield (
        f"We made {count(summary.m, 'imputation')} by chained equations, with "
        f"{count(sweeps, 'iteration')} each (svmimpute {procedure.version}{seed})."
    )
    yield (
        "Each variable was regressed on its predictors, with a cross-fitted support vector "
        "regression for any nonlinear part, and took its residual or its category from a similar "
        "observed row; a Bayesian bootstrap carried the model's uncertainty."
    )
    yield from _design(summary, filled)
    if procedure.shifts:
        yield (
            "Values were taken to be missing not at random: within each iteration we shifted "
            f"{_and(procedure.shifts)}, from what missing at random implies."
        )
    else:
        yield "Values were assumed to be missing at random."


def _guesses(summary: Summary, filled: list[ColumnReport]) -> Iterator[str]:
    learners = summary.procedure.learners
    yield (
        f"Each was replaced by a single prediction (svmimpute {summary.procedure.version}), from "
        f"{learners} where one beat a simple fill on held-out values."
    )
    if simple := [c.name for c in filled if c.strategy == BASELINE]:
        yield f"The mean or mode was used for {_and(simple)}."
    yield from _design(summary, filled)
    yield "Standard errors computed from the filled table do not allow for the imputation."


def _design(summary: Summary, filled: list[ColumnReport]) -> Iterator[str]:
    procedure = summary.procedure
    # By their text, since a name may be NaN, which does not equal itself.
    used = {repr(name) for column in filled for name in column.inputs or ()}
    names = [c.name for c in summary.columns if repr(c.name) in used]
    if names := names + ["the row weights"] * (len(names) < len(used)):
        lists = ((c.name, *c.inputs) for c in filled if c.inputs is not None)
        own = any(not used <= set(map(repr, names)) for names in lists)
        were = "predictors were" if own or len(names) > 1 else "predictor was"
        yield f"The {were} {'chosen for each variable from ' * own}{_and(names)}."
    if procedure.weighted:
        yield "The models were fitted with the row weights."
    if procedure.groups:
        yield f"Rows were modelled as clustered by {_and(procedure.groups)}."
    if procedure.time:
        yield f"Values were modelled as correlated along {_and(procedure.time)}."
    if summary.rules:
        found = sum(rule.source == "found" for rule in summary.rules)
        yield (
            f"Imputed values were held to {count(len(summary.rules), 'consistency rule')}"
            + f" ({found:,} found in the observed data)" * bool(found)
            + "."
        )
    if skipped := [c.name for c in filled if c.not_applicable]:
        yield f"Where {_and(skipped)} did not apply, nothing was imputed."
    if rules := [rule.text for rule in listed(summary)]:
        deduced = sum(rule.deduced for rule in summary.rules)
        settled = f", which left no choice about {count(deduced, 'value')}" * bool(deduced)
        yield f"Imputed rows were made to keep {_and(rules)}{settled}."


def _and(names: Iterable[object]) -> str:
    *first, last = texts = [show(name) for name in names]
    if len(texts) > _NAMED:
        return listing(texts, _NAMED)
    return f"{', '.join(first)} and {last}" if first else last
