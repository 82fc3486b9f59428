"""Small operations on Arrow arrays that several formats need."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Mask

Array = Any
"""An Arrow array, whole or in chunks."""
Table = Any
"""An Arrow table."""
TEXT = pa.large_string()


def strings(texts: Iterable[str | None]) -> Array:
    return pa.array(list(texts), TEXT)


def mask(truths: Array) -> Mask:
    """Arrow's booleans as NumPy's, with False for a null."""
    return np.array(truths.fill_null(False), bool)


def matching(texts: Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(texts, pattern))


def joined(*parts: Array | str, by: str = "") -> Array:
    """The parts of each row, end to end."""
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, by))
    )


def bytes_of(texts: Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of some texts, end to end, and where each text starts. The end comes last."""
    _, offsets, data = texts.buffers()
    edges = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]], (
        edges - edges[0] if edges[0] else edges
    )


def from_bytes(data: bytes | np.ndarray, edges: np.ndarray) -> Array:
    """The reverse of `bytes_of`, without a copy."""
    return pa.Array.from_buffers(TEXT, len(edges) - 1, [None, *map(pa.py_buffer, (edges, data))])


def replaced(array: Array, places: np.ndarray, new: Array) -> Array:
    """The array with new values at some places, which may come in any order."""
    picks = np.arange(len(array))
    picks[places] = np.arange(len(array), len(array) + len(new))
    return pa.concat_arrays([array, new]).take(picks)


def alike(tables: Iterable[Table]) -> Iterator[Table]:
    """The tables with the first one's types, as the batches of one file must have."""
    schema = None
    for table in tables:
        schema = schema or table.schema
        try:
            yield table if table.schema == schema else table.cast(schema)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise ValueError(
                f"Later rows do not fit the types of the first ({error}). Add sample_rows=all."
            ) from None


def plain_form(text: str, match_case: bool = False) -> str:
    """What spellings of one label share, whatever their spaces, case, width and last full stop."""
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if text.endswith(".") and text[-2:-1].isalpha():
        text = text[:-1]
    return text if match_case else text.casefold()


def plain_forms(texts: Array, match_case: bool = False) -> Array:
    """The same for many. Tidy ASCII, which most labels are, does without a step in Python."""
    odd = np.flatnonzero(matching(texts, r"[^ -~]|  |^ |[ .]$"))
    forms = texts if match_case else pc.ascii_lower(texts)
    if not len(odd):
        return forms
    coded = texts.take(odd).dictionary_encode()
    own = strings(plain_form(text, match_case) for text in coded.dictionary.to_pylist())
    return replaced(forms, odd, own.take(coded.indices))


def numbers_among(texts: Iterable[str]) -> dict[str, float]:
    """The codes that are finite numbers."""
    numbers = {}
    for text in texts:
        with suppress(ValueError):
            numbers[text] = float(text)
    return {text: number for text, number in numbers.items() if np.isfinite(number)}


def takeable(column: Array) -> Array:
    """The column in a type whose rows Arrow can pick: views are not."""
    return column.cast(_without_views(column.type))


def _without_views(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        same = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return same(kind.value_field.with_type(_without_views(kind.value_type)))
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    return TEXT if pa.types.is_string_view(kind) else kind
