"""What every solver takes and gives: `run(problem, start, limits) -> Outcome`.

`start` is feasible, and the solver may overwrite it.
"""

import threading
from concurrent.futures import CancelledError
from dataclasses import astuple, dataclass, field, replace

from svmcore._checks import Floats
from svmcore._solution import CacheStats


@dataclass(frozen=True)
class Limits:
    tol: float
    max_iter: int = -1
    """-1 for no limit."""
    n_threads: int = 1
    cancel: threading.Event | None = None
    shrinking: bool = True

    def check_cancel(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise CancelledError


@dataclass(frozen=True, eq=False)
class Outcome:
    coef: Floats
    residual: Floats
    """y − (K + diag(ridge)) coef, precise enough to decide whether the gap is within `tol`."""
    n_iter: int
    cache: CacheStats = field(default_factory=CacheStats)
    reason: str = ""
    """Why the solver stopped short, as a clause; empty if it did not."""

    def then(self, later: "Outcome") -> "Outcome":
        """The outcome of a solve that went on from this one, with the work of both counted."""
        counts = map(sum, zip(astuple(self.cache), astuple(later.cache), strict=True))
        return replace(later, n_iter=self.n_iter + later.n_iter, cache=CacheStats(*counts))
