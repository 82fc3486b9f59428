"""Feather, which is Arrow's own file format."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from .arrays import Table, alike
from .arrow_files import ArrowFile, Group
from .streams import open_output
from .table_file import Output, Results, size_of


class FeatherFile(ArrowFile):
    format, title = "feather", "Feather"

    def __init__(self, file: IO[bytes]) -> None:
        self._packed_bytes = size_of(file)
        with self._reading():
            self._reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            self._learn(self._reader.schema)
            # The footer has no sizes, but all batches except the last are mostly alike.
            n_batches = self._reader.num_record_batches
            first = self._reader.get_batch(0) if n_batches else self.schema.empty_table()
        self.n_rows, self.n_bytes = n_batches * len(first), n_batches * first.nbytes

    def _groups(self) -> Iterator[Group]:
        n_rows = 0
        for i in range(self._reader.num_record_batches):
            (batch := self._reader.get_batch(i)).validate(full=True)
            n_rows += len(batch)
            yield i, pa.Table.from_batches([batch])
        self.n_rows = n_rows

    def write_back(self, results: Results, output: Output) -> None:
        write((table for _, table in self._regrouped(results)), output.path)


def write(tables: Iterable[Table], path: str) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4", emit_dictionary_deltas=True)
    levels: dict[int, pa.Array] = {}
    with ExitStack() as stack:
        stream, writer = stack.enter_context(open_output(path)), None
        for table in alike(tables):
            if writer is None:
                writer = stack.enter_context(pa.ipc.new_file(stream, table.schema, options=options))
            for j, field in enumerate(table.schema):
                if pa.types.is_dictionary(field.type):
                    column = _extending(levels.get(j), table[j].combine_chunks())
                    table, levels[j] = table.set_column(j, field, column), column.dictionary
            writer.write_table(table.combine_chunks())


def _extending(known: pa.Array | None, column: pa.Array) -> pa.Array:
    """The column coded by the known levels and then its own: a file's levels can only grow."""
    if known is None:
        return column
    levels = pa.concat_arrays([known, column.dictionary]).unique()
    codes = pc.index_in(column.dictionary, levels).take(column.indices).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(codes, levels, ordered=column.type.ordered)
