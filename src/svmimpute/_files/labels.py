"""Categories as people type them: `Yes`, `yes ` and `YES` are one level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._table.plain import Labels
from .cells import Cells
from .options import plain_form


@dataclass(frozen=True)
class LabelStyle:
    """How a column spells each level."""

    spellings: dict[str, str]
    """By plain form."""
    match_case: bool

    def write(self, values: Labels) -> list[str]:
        """The values as text; a level that the column lacks keeps the spelling it comes with."""
        used, places = np.unique(values.codes, return_inverse=True)
        levels = [values.levels[code] for code in used.tolist()]
        texts = [self.spellings.get(plain_form(level, self.match_case), level) for level in levels]
        return [texts[place] for place in places.tolist()]


def read_labels(
    cells: Cells, observed: NDArray[np.bool_], match_case: bool, known: tuple[str, ...]
) -> tuple[Labels, LabelStyle, tuple[str, str] | None]:
    """The levels, each under a `known` spelling or its commonest, and one pair that was merged."""
    codes, texts = cells[observed].distinct()
    counts = np.bincount(codes, minlength=len(texts))
    forms = [plain_form(text, match_case) for text in texts]
    spellings: dict[str, str] = {}
    merged = None
    by_text = np.array(sorted(range(len(texts)), key=texts.__getitem__), np.intp)
    for i in by_text[np.argsort(-counts[by_text], kind="stable")].tolist():
        text = texts[i].strip()
        usual = spellings.setdefault(forms[i], text)
        if merged is None and usual != text:
            merged = usual, text
    names = spellings | {plain_form(level, match_case): level for level in known}
    places = {form: place for place, form in enumerate(spellings)}
    all_codes = np.full(len(cells), -1)
    all_codes[observed] = np.array([places[form] for form in forms], np.int64)[codes]
    labels = Labels(all_codes, tuple(names[form] for form in spellings))
    return labels, LabelStyle(spellings, match_case), merged
