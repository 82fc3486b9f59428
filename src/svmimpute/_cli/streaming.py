"""A table that is too large to hold: fit on a sample of it, and fill it in batches."""

import re
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from .._files import limits
from .._files.table_file import Batch, Part, TableFile
from .._report import Summary
from .._report.blind_spots import with_far_rows_of
from .._report.facts import RuleReport
from .._report.rules import added
from .._runtime.progress import Progress
from .._table.marked import MarkedTable
from .._table.sampling import WHOLE_SAMPLES, Pool, Sampler, ranks_from, sample_rows
from .arguments import UsageError

# For a table of long text, whose cells say little of its size.
_SAMPLE_BYTES = 128 * limits.MIB
# With a saved model the sample only shows how the file is written, and how the fills lie.
_ROWS_TO_READ_BY = 100_000

Fill = Callable[[Batch], tuple[MarkedTable, Summary]]


def sample_size(arguments: Namespace, file: TableFile, has_units: bool) -> int | None:
    """The rows to sample, or None if the table is to be held whole."""
    asked: Any = getattr(arguments, "sample_rows", "all")
    if asked == "all" or (asked and file.n_rows <= asked):
        return None
    if asked and has_units:
        raise UsageError(
            "With --groups or --time the table is held whole, since batches would cut its units. "
            "Leave out --sample-rows. If memory is short, split the file between groups, fit on "
            "one part and fill each with --model."
        )
    if asked and not file.streams:
        raise UsageError(
            "--sample-rows is for CSV, Parquet and Feather. Other formats are held whole."
        )
    if asked or has_units or not file.streams:
        return asked
    size = min(sample_rows(len(file.names)), file.n_rows * _SAMPLE_BYTES // max(file.n_bytes, 1))
    if file.n_rows <= WHOLE_SAMPLES * size:
        return None
    return max(min(size, _ROWS_TO_READ_BY) if getattr(arguments, "model", None) else size, 1)


def draw_sample(file: TableFile, size: int, seed: int, progress: Progress) -> Batch:
    """Read the file once, and keep a sample that has each level and each way to write a value."""
    sample = file.read_sample(_sampled(file, size, seed, progress))
    pa.default_memory_pool().release_unused()  # the kept rows have left the heap full of gaps
    return sample


def _sampled(file: TableFile, size: int, seed: int, progress: Progress) -> Part:
    sampler = Sampler.of(size, file.n_rows, len(file.names), pa.Table.take, pa.concat_tables)
    low, covering, n_rows = [], list[Pool](), 0
    progress.add(file.n_rows)
    for part in file.parts():
        columns = zip(part.cells.column_names, part.cells.columns, strict=True)
        strata = [s for name, cells in columns for s in file.strata(name, cells.combine_chunks())]
        ranks = ranks_from(seed, n_rows, len(part.places))
        common, rare = sampler.split(Pool(part.cells, part.places, ranks, [*strata]))
        low.append(common)
        covering = [sampler.covering([*covering, rare])]
        n_rows += len(ranks)
        progress.step(len(ranks))
    file.n_rows = n_rows
    return Part(*sampler.finish(low, covering[0]))


class Totals:
    """Fills a file's batches, and keeps a summary whose counts are those of all of them."""

    def __init__(self, of_sample: Summary) -> None:
        self._sample, self._n_rows = of_sample, 0
        self._counts = [Counter[str]() for _ in of_sample.columns]
        self._combinations = Counter[tuple[object, ...]]()
        self._rules: tuple[RuleReport, ...] = ()
        self._columns = [replace(c, far_rows=()) for c in of_sample.columns]

    def fill(
        self, file: TableFile, fill: Fill, progress: Progress
    ) -> Iterator[tuple[Batch, MarkedTable]]:
        progress.add(file.n_rows)
        pa.default_memory_pool().release_unused()  # what fitting has freed
        for batch in file.batches():
            filled, summary = fill(batch)
            self._n_rows += summary.n_rows
            self._combinations.update(dict(summary.pattern.combinations or [((), summary.n_rows)]))
            for counts, c in zip(self._counts, summary.columns, strict=True):
                counts.update(holes=c.holes, not_applicable=c.not_applicable, unseen=c.unseen)
            self._columns = list(map(with_far_rows_of, self._columns, summary.columns))
            self._rules = tuple(map(added, self._rules, summary.rules)) or summary.rules
            yield batch, filled
            progress.step(len(batch.places))

    def summary(self) -> Summary:
        sample = self._sample
        columns = (replace(c, **n) for c, n in zip(self._columns, self._counts, strict=True))  # type: ignore[arg-type]
        combinations = self._combinations.most_common(len(sample.pattern.combinations))
        pattern = replace(sample.pattern, combinations=tuple(combinations))
        return replace(
            sample, n_rows=self._n_rows, columns=tuple(columns), pattern=pattern, rules=self._rules
        )


def warn_once_of_each_kind() -> None:
    """From now on, leave out a warning that differs from an earlier one only in its figures."""
    seen, show = set(), warnings.showwarning

    def show_new(message: Warning | str, *rest: Any) -> None:
        if (kind := re.sub(r"\d[\d,]*", "", str(message))) not in seen:
            seen.add(kind)
            show(
                f"{message} (Counted in a part of the table.)" if kind != str(message) else message,
                *rest,
            )

    warnings.showwarning = show_new  # type: ignore[assignment]
