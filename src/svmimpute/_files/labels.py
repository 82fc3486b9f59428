"""Categories as people type them: `Yes`, `yes ` and `YES` are one level."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from .._table.plain import Labels
from .._types import Mask
from .options import plain_form
from .text import TextCells


@dataclass(frozen=True)
class LabelStyle:
    """How a column spells each level."""

    spellings: dict[str, str]
    """By plain form."""
    match_case: bool

    def write(self, values: Labels) -> list[str]:
        """The values as text; a level that the column lacks keeps the spelling it comes with."""
        codes = values.codes.tolist()
        levels = {code: values.levels[code] for code in set(codes)}
        own = self.spellings.get
        texts = {
            code: own(plain_form(text, self.match_case), text) for code, text in levels.items()
        }
        return [texts[code] for code in codes]


def read_labels(
    cells: TextCells, observed: Mask, match_case: bool, known: tuple[str, ...]
) -> tuple[Labels, LabelStyle, tuple[str, str] | None]:
    """The levels, each under a `known` spelling or its commonest, and one pair that was merged."""
    codes, texts = cells[observed].distinct()
    texts = [text.strip() for text in texts]
    forms = [plain_form(text, match_case) for text in texts]
    spellings = dict(zip(forms, texts, strict=True))
    merged = None
    if len(spellings) < len(forms):
        counts: Counter[tuple[str, str]] = Counter()
        for form, text, count in zip(forms, texts, np.bincount(codes).tolist(), strict=True):
            counts[form, text] += count
        spellings = {}
        for (form, text), _ in counts.most_common():
            if (usual := spellings.setdefault(form, text)) != text:
                merged = merged or (usual, text)
        places = {form: place for place, form in enumerate(spellings)}
        codes = np.array([places[form] for form in forms], np.int64)[codes]
    names = {plain_form(level, match_case): level for level in known}
    all_codes = np.full(len(cells), -1, np.int64)
    all_codes[observed] = codes
    levels = tuple(names.get(form, text) for form, text in spellings.items())
    return Labels(all_codes, levels), LabelStyle(spellings, match_case), merged
