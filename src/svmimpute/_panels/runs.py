"""Observed cells cut into blocks that lie as the real holes do, to be hidden together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .._coded import CodedTable
from .._types import Floats, Indices, Mask
from .layout import Layout, starts

_SHORTENING = 0.8
"""A hidden run often meets a real one and grows, so it starts a little shorter."""
_TOGETHER = 0.2
"""Columns are hidden together if they lack this share of their cells together, beyond chance."""
_APART = 1 / 6
"""The least difference between neighbouring blocks' lots, so that they are seldom both hidden."""


@dataclass(frozen=True, eq=False)
class Blocks:
    """One column's rows in blocks: runs along time, whole groups or whole times."""

    labels: Indices
    """Each row's block."""
    lots: Floats
    """Each row's lot, from 0 to 1: random, and the same throughout a block."""


def cut(layout: Layout, holes: Mask, columns: list[int], rng: np.random.Generator) -> list[Blocks]:
    """The blocks of each of these columns, given the holes of all. Rows are in layout order."""
    lacking = holes[:, columns].astype(np.float32)
    rates, both = lacking.mean(axis=0), lacking.T @ lacking / len(holes)
    together = (both / (rates[:, None] + 1e-12) - rates) / (1 - rates + 1e-12)
    found: list[Blocks] = []
    for k, j in enumerate(columns):
        blocks = _own_blocks(layout, holes[:, j], rng)
        if k and together[k, :k].max() > _TOGETHER:
            leader = found[int(together[k, :k].argmax())]
            follows = rng.random(leader.labels.max() + 1) < together[k, :k].max()
            blocks = _overlay(blocks, leader, follows[leader.labels])
        found.append(blocks)
    return found


def hide(
    table: CodedTable, columns: Iterable[int], known: Mask, share: float, rng: np.random.Generator
) -> Mask:
    """That share of each column's known cells, in blocks: at least one cell, and never all."""
    assert table.keys is not None
    layout, columns = Layout.of(table.keys), list(columns)
    holes, hidden = table.holes[layout.order], np.zeros_like(known)
    for j, blocks in zip(columns, cut(layout, holes, columns, rng), strict=True):
        rows = np.flatnonzero(known[layout.order, j])
        count = np.clip(round(share * len(rows)), 1, len(rows) - 1)
        lots = blocks.lots[rows]
        if layout.step:
            # Where units drop out, the last rows that they have go first.
            ends = rows[np.append(starts(layout.unit[rows])[1:], True)]
            last = np.isin(blocks.labels[rows], blocks.labels[ends])
            lots = np.where(last, lots * (1 - _dropout(layout, holes[:, j])) ** 2, lots)
        hidden[layout.order[rows[np.argsort(lots, kind="stable")[:count]]], j] = True
    return hidden


def _own_blocks(layout: Layout, holes: Mask, rng: np.random.Generator) -> Blocks:
    rest, wholes = holes, []
    for groups in (*layout.tiers, *[layout.moment] * bool(len(layout.times))):
        sizes = np.bincount(groups)
        empty = (np.bincount(groups, rest) == sizes) & (sizes > 1)
        by_chance = sizes @ (rest.mean() ** sizes * (sizes > 1))
        if sizes @ empty > 2 * by_chance:
            wholes.append((groups, (sizes @ empty - by_chance) / rest.sum()))
            rest = rest & ~empty[groups]
    labels = np.arange(len(holes))
    if layout.step and rest.any():
        first = np.flatnonzero(starts(rest) | ~layout.follows)
        lengths = rng.choice(np.diff(first, append=len(holes))[rest[first]], len(holes))
        edges = np.cumsum(np.maximum(np.rint(_SHORTENING * lengths), 1).astype(np.intp))
        is_new = ~layout.follows
        is_new[edges[edges < len(holes)]] = True
        labels = np.cumsum(is_new) - 1
    lots = (rng.random() + np.cumsum(rng.uniform(_APART, 1 - _APART, labels[-1] + 1))) % 1
    blocks = Blocks(labels, lots[labels])
    for groups, share in reversed(wholes):
        lots, chances = rng.random((2, groups.max() + 1))
        blocks = _overlay(blocks, Blocks(groups, lots[groups]), (chances < share)[groups])
    return blocks


def _overlay(under: Blocks, over: Blocks, where: Mask) -> Blocks:
    labels = np.where(where, over.labels + under.labels.max() + 1, under.labels)
    dense = np.cumsum(np.bincount(labels) > 0) - 1
    return Blocks(dense[labels], np.where(where, over.lots, under.lots))


def _dropout(layout: Layout, holes: Mask) -> float:
    """The share of holes after their unit's last value, less that before its first."""
    first, seen = layout.firsts, np.cumsum(~holes)
    at_first: Indices = (seen - ~holes)[first][layout.unit]
    at_last = seen[np.append(first[1:], len(holes)) - 1][layout.unit]
    excess = np.sum(holes & (seen == at_last)) - np.sum(holes & (seen == at_first))
    return max(float(excess), 0.0) / max(int(holes.sum()), 1)
