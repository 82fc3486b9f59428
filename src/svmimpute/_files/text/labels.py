"""Categories as people type them: `Yes`, `yes ` and `YES` are one level."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import TEXT, Array, mask, plain_forms, strings

MOST_LEVELS = 50_000  # more are free text, whose spellings are not worth the time to compare


@dataclass(frozen=True)
class LabelStyle:
    """The levels that a saved model knows, and how the column spells each."""

    known: Array
    spellings: Array

    def write(self, values: Array) -> Array:
        """The values as text; a level that the column lacks keeps the spelling it comes with."""
        values = values.cast(TEXT)
        return pc.coalesce(self.spellings.take(pc.index_in(values, self.known)), values)


def read_labels(
    cells: Array, match_case: bool, known: tuple[str, ...]
) -> tuple[Array, LabelStyle, tuple[str, str] | None]:
    """The levels, each under a `known` spelling or its commonest, and one pair that was merged."""
    if not known and len(cells) > MOST_LEVELS < len(cells[: 2 * MOST_LEVELS].unique()):
        return cells.cast(pa.string()), LabelStyle(strings([]), strings([])), None
    coded = cells.dictionary_encode()
    texts, names = coded.dictionary, strings(known)
    forms = plain_forms(texts, match_case)
    order = np.argsort(-np.bincount(np.asarray(coded.indices.drop_null())), kind="stable")
    usual = texts.take(order).take(pc.index_in(forms, forms.take(order)))
    levels = pc.coalesce(names.take(pc.index_in(forms, plain_forms(names, match_case))), usual)
    others = np.flatnonzero(mask(pc.not_equal(usual, texts)))
    merged = next(((usual[i].as_py(), texts[i].as_py()) for i in others), None)
    return levels.cast(pa.string()).take(coded.indices), LabelStyle(levels, usual), merged
