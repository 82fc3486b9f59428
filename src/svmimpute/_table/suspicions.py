"""Warnings about numbers that are codes for a missing value, or that only number the records."""

import numpy as np

from .._coded.oddities import are_record_numbers, find_codes
from .._runtime.caller import warn
from .._text import count, listing
from .._types import Floats
from .cells import NUMERIC
from .coding import Coding


class Suspicions:
    """Gathered column by column, so that a table gets one warning of each kind."""

    def __init__(self) -> None:
        self._codes: list[str] = []
        self._record_numbers: list[str] = []

    def look_at(self, coding: Coding, coded: Floats, is_to_be_filled: bool) -> None:
        if coding.levels or coding.clock:
            return
        seen = coded[~np.isnan(coded)]
        if codes := find_codes(seen):
            cells = count(int(np.isin(seen, codes).sum()), "cell")
            self._codes.append(f"{listing(coding.spelt(codes))} in {coding.name!r} ({cells})")
        numbered = is_to_be_filled and coding.kind in NUMERIC
        if numbered and are_record_numbers(seen + coding.origin, len(coded)):
            self._record_numbers.append(repr(coding.name))

    def warn(self) -> None:
        if self._codes:
            warn(
                f"Some values look like codes for a missing value: {'; '.join(self._codes)}. "
                "They are kept, and no model reads them. To have them filled, list them in "
                "missing_values=, or else in not_applicable=."
            )
        if self._record_numbers:
            warn(
                f"The whole numbers in {listing(self._record_numbers)} are all different, as "
                "record numbers are. Their holes are filled, but a fill may repeat a number and "
                "identifies nothing. To leave them empty, name the other columns in columns=."
            )
