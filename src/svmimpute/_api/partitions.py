"""A Dask DataFrame: fitted on a sample of it, and filled lazily, a partition at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.dataframe.utils import clear_known_categories, has_known_categories

from .._options import Controls
from .._table import Rule, Schema
from .._table.opening import open_table
from .._table.reading import located
from .._table.request import Request, row_mask
from .._table.sampling import WHOLE_SAMPLES, Pool, Sampler, ranks_from, sample_rows, strata_of
from .._text import count
from .._types import Floats, Indices, Mask

# More pools at once make fewer tasks, and need more of a worker's memory.
_POOLS_AT_ONCE = 8


@contextmanager
def sampling(
    table: Any, controls: Controls, seed: int | None
) -> Iterator[tuple[pd.DataFrame, Indices]]:
    """The rows to fit on, and their places in the table, by which an error in the block goes."""
    _refuse_row_arrays(controls)
    request = Request(controls, open_table(table._meta).names, 0)
    seed = int(np.random.default_rng(seed).integers(2**63)) if seed is None else seed
    units = _Units.of(table, request.groups, request.time, request.rules, seed)
    parts = table.to_delayed()
    lengths, ranks, sizes = _census(parts, units)
    size = sample_rows(len(request.names))
    if sum(lengths) <= WHOLE_SAMPLES * size or (units is None and request.time is not None):
        rows, places = _concat(dask.compute(*parts)), np.arange(sum(lengths))
    else:
        sampler = Sampler.of(size, sum(lengths), len(request.names), _take, _concat)
        if len(ranks):  # units may be few and long, so chance is not relied on
            last = np.cumsum(sizes)[:-1].searchsorted(size)
            sampler = replace(sampler, reach=ranks[last])
        split = dask.delayed(partial(_split, sampler, request, units, seed), nout=2, pure=False)
        starts = np.cumsum([0, *lengths]).tolist()
        low, covering = zip(*map(split, parts, starts), strict=True)
        while len(covering) > 1:
            some = range(0, len(covering), _POOLS_AT_ONCE)
            merge = dask.delayed(sampler.covering, pure=False)
            covering = tuple(merge(covering[k : k + _POOLS_AT_ONCE]) for k in some)
        rows, places = sampler.finish(*dask.compute(low, covering[0]))
    try:
        yield rows, places
    except ValueError as error:
        raise located(error, lambda row: f"row {places[row]} (counting from 0)") from error


def check_units(table: Any, schema: Schema) -> None:
    """Refuse new rows whose units would be filled in pieces."""
    if schema.groups or schema.time is not None:
        names = [column.name for column in schema.columns]
        ordered = table[names] if schema.named else table
        rules = tuple(column.rule for column in schema.columns)
        if units := _Units.of(ordered, schema.groups, schema.time, rules, 0):
            _census(ordered.to_delayed(), units)


def fill_lazily(table: Any, schema: Schema, fill: Callable[[pd.DataFrame], pd.DataFrame]) -> Any:
    """The table with `fill` to be applied to each partition."""
    meta = fill(table._meta)
    levels = {coding.name: coding.levels for coding in schema.codings}
    growing = [
        name
        for name, column in meta.select_dtypes("category").items()
        if not (
            has_known_categories(column) and {*levels.get(name, ())} <= {*column.dtype.categories}
        )
    ]
    # As one task of the graph, the models travel to each worker once, and outlive a lost one.
    shared = dask.delayed(_Shared(fill), traverse=False, pure=False)
    return table.map_partitions(
        _fill_partition, shared, meta=clear_known_categories(meta, growing, index=False)
    )


@dataclass(frozen=True, eq=False)
class _Shared:
    fill: Callable[[pd.DataFrame], pd.DataFrame]


def _fill_partition(part: pd.DataFrame, shared: _Shared, partition_info: Any = None) -> Any:
    try:
        return shared.fill(part)
    except ValueError as error:
        where = f"of partition {partition_info['number']} (counting from 0)"
        raise located(error, lambda row: f"row {row} {where}") from error


def _refuse_row_arrays(controls: Controls) -> None:
    has_masks = any(row_mask(own) is not None for own in (controls.not_applicable or {}).values())
    if has_masks or (np.ndim(controls.weights) and not isinstance(controls.weights, tuple)):
        raise ValueError(
            f"With a Dask DataFrame, {'not_applicable' if has_masks else 'weights'}= takes no "
            "array of rows. Put it in a column of the table, and name that."
        )


@dataclass(frozen=True, eq=False)
class _Units:
    """The outermost groups. All the rows of one have the same rank, so they go together."""

    position: int
    rule: Rule
    seed: int

    @classmethod
    def of(
        cls, table: Any, groups: tuple[int, ...], time: int | None, rules: Any, seed: int
    ) -> "_Units | None":
        if not groups and time is not None and table.npartitions > 1:
            raise ValueError(
                "With time= and no groups=, the table is one series, which its partitions would "
                "cut. Pass table.compute(), or name a long period such as the year in groups=."
            )
        return cls(groups[0], rules[groups[0]], seed) if groups else None

    def hashes(self, part: pd.DataFrame) -> tuple[Mask, np.ndarray]:
        """The rows that have a unit, and a random number that stands for it."""
        cells = open_table(part).read(self.position)
        known = ~(cells.empty | cells.holding([*self.rule.missing, *self.rule.not_applicable]))
        labels = pd.util.hash_pandas_object(part.iloc[known, self.position], index=False)
        return known, pd.util.hash_array(labels.to_numpy() ^ np.uint64(self.seed % 2**64))


def _census(parts: list[Any], units: _Units | None) -> tuple[list[int], Floats, Indices]:
    """The partitions' lengths; and the units' ranks in order, with their lengths."""
    counted = dask.compute(*map(dask.delayed(partial(_count, units), pure=False), parts))
    lengths, hashes, sizes = zip(*counted, strict=True)
    distinct, first, times = np.unique(
        np.concatenate(hashes), return_index=True, return_counts=True
    )
    if n_split := int((times > 1).sum()):
        raise ValueError(
            f"groups= has {count(n_split, 'unit')} with rows in several partitions, which are "
            "filled apart. Bring each unit's rows together first, with table.shuffle(on=...) on "
            "the first column in groups=."
        )
    return list(lengths), distinct / 2**64, np.concatenate(sizes)[first]


def _count(units: _Units | None, part: pd.DataFrame) -> tuple[int, np.ndarray, Indices]:
    hashes = units.hashes(part)[1] if units else np.empty(0, np.uint64)
    return len(part), *np.unique(hashes, return_counts=True)


def _split(
    sampler: Sampler,
    request: Request,
    units: _Units | None,
    seed: int,
    part: pd.DataFrame,
    start: int,
) -> tuple[Pool, Pool]:
    source, ranks = open_table(part), ranks_from(seed, start, len(part))
    if units:
        known, hashes = units.hashes(part)
        ranks[known] = hashes / 2**64
    coded = request.categorical | {j for rule in request.rules for j, _ in rule.conditions}
    strata = [
        stratum
        for j, rule in enumerate(request.rules)
        if j not in request.keys
        for stratum in strata_of(source.read(j), [*rule.missing, *rule.not_applicable], j in coded)
    ]
    return sampler.split(Pool(part, start + np.arange(len(part)), ranks, [*strata]))


def _take(rows: pd.DataFrame, which: Indices) -> pd.DataFrame:
    return rows.iloc[which]


def _concat(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Partitions may each have their own categories, which pandas would give up."""
    apart = [
        name
        for name in parts[0].select_dtypes("category")
        if len({part[name].dtype for part in parts}) > 1
    ]
    plain = dict.fromkeys(apart, object)
    rows = pd.concat([part.astype(plain) for part in parts], ignore_index=True)
    kinds = {name: pd.Categorical(rows[name].dropna().unique().tolist()).dtype for name in apart}
    return rows.astype(kinds)
