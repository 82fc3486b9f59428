"""What a column's model says of some rows: the values worth filling in, best first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._coded import CodedTable
from .._inputs.encoding import LevelEncoding, NumberEncoding
from .._types import Floats, Indices, Mask

RANKED = 4  # levels kept for each hole: more would seldom be asked for, and cost memory
_CHUNK_CELLS = 1_000_000  # bounds the memory of trying every level in the rows that need it


@dataclass(frozen=True, eq=False)
class Scores:
    candidates: Floats
    """Rows by ranks: one number, or a few level codes."""
    merits: Floats
    """For a level, roughly its chance."""

    @classmethod
    def sure(cls, values: Floats, ranks: int = 1) -> "Scores":
        """One value for each row, and no second choice."""
        candidates, merits = np.zeros((2, len(values), ranks))
        candidates[:], merits[:, 0] = values[:, None], 1
        return cls(candidates, merits)

    @classmethod
    def ranked(cls, levels: np.ndarray, merits: Floats) -> "Scores":
        """The best of the levels, which are the same for all rows or given for each."""
        order = np.argsort(-merits, axis=1, kind="stable")
        order = order[:, np.minimum(np.arange(RANKED), merits.shape[1] - 1)]
        rows = np.arange(len(order))[:, None]
        levels = levels[order] if levels.ndim == 1 else levels[rows, order]
        return cls(levels.astype(np.float64), merits[rows, order])

    @classmethod
    def gathered(cls, n_rows: int, parts: Sequence[tuple[Indices | Mask, "Scores"]]) -> "Scores":
        """Parts that cover the rows between them. A later part overrules an earlier one."""
        ranks = max((part.merits.shape[1] for _, part in parts), default=1)
        whole = cls(np.empty((n_rows, ranks)), np.empty((n_rows, ranks)))
        for rows, part in parts:
            whole.candidates[rows], whole.merits[rows] = part.candidates, part.merits
        return whole

    @property
    def best(self) -> Floats:
        return self.candidates[:, 0]

    def __getitem__(self, rows: Indices | Mask) -> "Scores":
        return Scores(self.candidates[rows], self.merits[rows])


def best_allowed(
    table: CodedTable,
    values: Floats,
    column: int,
    rows: Indices,
    candidates: Floats,
    encoding: NumberEncoding | LevelEncoding,
) -> Floats:
    """Each row's first candidate that the table's constraints allow, given its other `values`.

    Failing that, the commonest level or the nearest number that they allow; or else the first.
    """
    allowed = table.allows(values, column, rows, candidates)
    chosen = candidates[np.arange(len(rows)), allowed.argmax(axis=1)]
    stuck = np.flatnonzero(~allowed.any(axis=1))
    if not len(stuck):
        return chosen
    others = encoding.examples
    for part in np.array_split(stuck, 1 + len(stuck) * len(others) // _CHUNK_CELLS):
        tried = np.broadcast_to(others, (len(part), len(others)))
        allowed = table.allows(values, column, rows[part], tried)
        cost = np.abs(tried - chosen[part, None]) * isinstance(encoding, NumberEncoding)
        nearest = others[np.where(allowed, cost, np.inf).argmin(axis=1)]
        chosen[part] = np.where(allowed.any(axis=1), nearest, chosen[part])
    return chosen
