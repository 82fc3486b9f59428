"""Categories as people type them: `Yes`, `yes ` and `YES` are one level."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import TEXT, Array, mask, plain_forms, strings


@dataclass(frozen=True)
class LabelStyle:
    """How a column spells each level: by the first of `spellings` that has its plain form."""

    spellings: Array
    forms: Array
    match_case: bool

    def write(self, values: Array) -> Array:
        """The values as text; a level that the column lacks keeps the spelling it comes with."""
        values = values.cast(TEXT)
        found = pc.index_in(plain_forms(values, self.match_case), self.forms)
        return pc.coalesce(self.spellings.take(found), values)


def read_labels(
    cells: Array, match_case: bool, known: tuple[str, ...]
) -> tuple[Array, LabelStyle, tuple[str, str] | None]:
    """The levels, each under a `known` spelling or its commonest, and one pair that was merged."""
    coded = cells.dictionary_encode()
    order = np.argsort(-np.bincount(np.asarray(coded.indices.drop_null())), kind="stable")
    texts = coded.dictionary.take(order)
    forms = plain_forms(texts, match_case)
    usual = texts.take(pc.index_in(forms, forms))
    others = np.flatnonzero(mask(pc.not_equal(usual, texts)))
    merged = (usual[others[0]].as_py(), texts[others[0]].as_py()) if len(others) else None
    found = pc.index_in(forms, plain_forms(strings(known), match_case))
    levels = pc.coalesce(strings(known).take(found), usual).take(np.argsort(order))
    return (
        levels.take(coded.indices).cast(pa.string()),
        LabelStyle(texts, forms, match_case),
        merged,
    )
