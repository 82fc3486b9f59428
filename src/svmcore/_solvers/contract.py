"""What every solver takes and gives: `run(problem, start, limits) -> Outcome`.

`start` is feasible, and the solver may overwrite it.
"""

import threading
from concurrent.futures import CancelledError
from dataclasses import astuple, dataclass, field, replace
from enum import Enum

from svmcore._checks import Floats
from svmcore._problem import Problem
from svmcore._solution import CacheStats

MAX_DENSE_ROWS = 5000
"""A Newton block and its factor take 400 MB at this size, and one factorisation about a second."""


class Stop(Enum):
    """Why a solver stopped short of `tol`. Each value is a clause of the warning."""

    OUT_OF_STEPS = "it reached max_iter"
    ROUNDING = "float64 rounding error stopped its progress"
    STALLED = "the gap had stopped shrinking"
    NO_MARGIN = "the classes overlap too much to leave a margin at so small a nu"
    OVERFLOW = "the coefficients grew towards overflow, and were put back to zero"
    UNBOUNDED = "the kernel is not positive semi-definite, and the objective has no bound"
    TOO_MANY_FREE = f"it holds at most {MAX_DENSE_ROWS:,} free rows (solver='smo' has no limit)"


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
    stop: Stop | None = None
    epsilon: float = 0.0
    """In a problem whose groups have totals, their multiplier."""

    def settled(self, problem: Problem) -> tuple[Problem, "Outcome"]:
        """The same, as the outcome of the ordinary problem that has the same solution."""
        loss = problem._loss
        if not loss.has_groups:
            return problem, self
        if not loss.is_classification:
            return Problem._of(problem.matrix, loss.settled(self.epsilon)), self
        margin = abs(self.epsilon)
        if not 1e-150 < margin < 1e150:
            raise ValueError(
                "The dual coefficients or intercepts are not finite: no margin was found. "
                "Scale the features, or raise nu."
            )
        scaled = replace(self, coef=self.coef / margin, residual=loss.y + self.residual / margin)
        return Problem._of(problem.matrix, loss.settled(margin)), scaled

    def then(self, later: "Outcome") -> "Outcome":
        """The outcome of a solve that went on from this one, with the work of both counted."""
        counts = map(sum, zip(astuple(self.cache), astuple(later.cache), strict=True))
        return replace(later, n_iter=self.n_iter + later.n_iter, cache=CacheStats(*counts))
