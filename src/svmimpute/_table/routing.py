"""Chains of filters: whoever was not asked a question was not asked its follow-ups either."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .cells import holding
from .reading import Reader
from .request import Rule
from .source import Source


def inherit_skips(source: Source, declared: Sequence[Rule]) -> tuple[Rule, ...]:
    """Each follow-up's rule, with whatever skips its filters, at any remove.

    A skip is not handed on where a row has answered all the same, as by another route.
    """
    rules, reader = list(declared), Reader(source, range(len(declared)), declared)
    for i, rule in enumerate(declared):
        pending, met = [other for other, _ in rule.conditions], {i}
        if not any(_has_skips(declared[other]) for other in pending):
            continue
        answered, conditions, rows = ~reader.read(i).stored.empty, list(rule.conditions), rule.rows
        while pending:
            if (j := pending.pop()) in met:
                continue
            met.add(j)
            outer = declared[j]
            for other, values in (*outer.conditions, (j, outer.not_applicable)):
                skips = holding(source.read(other), values)
                if other != i and skips.any() and not (skips & answered).any():
                    conditions += [(other, values)] * ((other, values) not in conditions)
                    pending.append(other)
            if outer.rows is not None and not (outer.rows & answered).any():
                rows = outer.rows if rows is None else np.logical_or(rows, outer.rows)
        rules[i] = replace(rule, conditions=tuple(conditions), rows=rows)
    return tuple(rules)


def _has_skips(rule: Rule) -> bool:
    return bool(rule.conditions or rule.not_applicable) or rule.rows is not None
