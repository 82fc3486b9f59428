"""The active-set method: feasible Newton steps on the free rows, the others held at their bounds.

A step ends at the minimum along its line, or where a row meets a bound and is held there. Once
the free rows are optimal among themselves, the held row with the worst reduced gradient is
released. The count of steps follows the count of support vectors and hardly depends on C.

Steps run on a dense block of the free rows and some promising held ones (multiple pricing).
Between blocks the residuals of all rows are computed afresh, so rounding does not build up.
"""

import numpy as np
from scipy.linalg import blas

from svmcore._checks import Floats, Indices
from svmcore._problem import Problem
from svmcore._solvers import newton
from svmcore._solvers.contract import MAX_DENSE_ROWS, Limits, Outcome, Stop
from svmcore._solvers.violators import with_worst_violators
from svmcore._threads import one_blas_thread

MIN_CANDIDATES = 200
STEPS_PER_ROW = 4  # in one block
MAX_STEPS_PER_ROW = 200  # in all; a convex problem takes about ten for each support vector
PATIENCE = 5  # blocks in a row that improve neither the objective nor the gap


@one_blas_thread()
def run(problem: Problem, start: Floats, limits: Limits) -> Outcome:
    """Solve from the feasible `start`. An iteration is one step or one release of a row."""
    coef, n_iter, idle, unbounded = start, 0, 0, False
    best_objective, best_gap, best = np.inf, np.inf, (start.copy(), problem.y)
    while True:
        residual = problem.residual(coef, limits.n_threads)
        gap = problem.kkt_gap(coef, residual)
        if gap <= limits.tol:
            return Outcome(coef, residual, n_iter)
        problem._check_feasible(coef, residual)
        if 0 <= limits.max_iter <= n_iter:
            return Outcome(coef, residual, n_iter, stop=Stop.OUT_OF_STEPS)

        objective = newton.objective_at_most(problem, coef, residual)
        improved = objective < best_objective - 1e-12 * abs(objective)
        idle = 0 if improved or gap < best_gap / 2 else idle + 1
        if (improved and not unbounded) or gap < best_gap:
            best = coef.copy(), residual
        best_objective, best_gap = min(best_objective, objective), min(best_gap, gap)
        free = _is_free(problem, coef)
        if stop := _reason_to_stop(n_iter, idle, unbounded, free):
            return Outcome(*best, n_iter, stop=stop)

        count = max(MIN_CANDIDATES, int(free.sum()) // 2)
        rows = with_worst_violators(problem, coef, residual, free, count)
        block = _Block(problem, rows, coef[rows], residual[rows])
        steps = STEPS_PER_ROW * len(rows)
        if limits.max_iter >= 0:
            steps = min(steps, limits.max_iter - n_iter)
        n_iter += block.optimise(max(limits.tol / 2, gap / 100), steps, limits)
        coef[rows], unbounded = block.coef, block.unbounded


def _reason_to_stop(n_iter: int, idle: int, unbounded: bool, free: np.ndarray) -> Stop | None:
    if unbounded:
        return Stop.UNBOUNDED
    if idle >= PATIENCE:
        return Stop.ROUNDING
    if n_iter > MAX_STEPS_PER_ROW * len(free):
        return Stop.STALLED
    return Stop.TOO_MANY_FREE if np.count_nonzero(free) > MAX_DENSE_ROWS else None


def _is_free(problem: Problem, coef: Floats) -> np.ndarray:
    inside = (problem.lower < coef) & (coef < problem.upper)
    return inside & (coef != 0) if problem.epsilon else inside


class _Block:
    """The problem on some rows, with all others fixed.

    Each free row moves within one segment of its box, on which ε|β| is linear.
    """

    def __init__(self, problem: Problem, rows: Indices, coef: Floats, residual: Floats) -> None:
        self.problem = problem._subset(rows)
        self.coef, self.residual = coef, residual
        self.hessian = newton.hessian(problem, rows)
        self.free = np.flatnonzero(_is_free(self.problem, coef))
        self.side = np.sign(coef) * (problem.epsilon > 0)
        self.model = newton.NewtonModel(
            self.hessian[np.ix_(self.free, self.free)], newton.typical_curvature(self.hessian)
        )
        self.unbounded = False

    def optimise(self, tol: float, max_steps: int, limits: Limits) -> int:
        """Work until the block's own KKT gap is within `tol`, and return the count of steps."""
        settled = False
        for n_steps in range(max_steps):
            limits.check_cancel()
            if settled or len(self.free) < 2:
                up, down = self.problem._up_down(self.coef, self.residual)
                if up.max() - down.min() <= tol:
                    return n_steps
                self._release_worst(up, down)
            settled = len(self.free) < 2 or self._step()
            if self.unbounded or self.problem._has_diverged(self.coef):
                self.unbounded = True
                return n_steps + 1
        return max_steps

    def _gradient(self) -> Floats:
        """Downhill slopes of the free rows. At their optimum all are equal, to the intercept."""
        return self.residual[self.free] - self.problem.epsilon * self.side[self.free]

    def _release_worst(self, up: Floats, down: Floats) -> None:
        gradient = self._gradient()
        intercept = gradient.mean() if len(gradient) else down.min()
        violation = np.maximum(up - intercept, intercept - down)
        violation[self.free] = -np.inf
        row = int(violation.argmax())
        # While the free rows disagree by more than this row does, they need another step first.
        if violation[row] <= np.abs(gradient - intercept).max(initial=0):
            return
        if self.problem.epsilon:
            self.side[row] = np.sign(self.coef[row]) or (1 if up[row] > intercept else -1)
        self.model.append(self.hessian[row, self.free], self.hessian[row, row])
        self.free = np.append(self.free, row)

    def _step(self) -> bool:
        """Take one Newton step. True if it reached the minimum on its line, False if a bound."""
        free, side, coef = self.free, self.side[self.free], self.coef[self.free]
        gradient = self._gradient()
        gradient -= gradient.mean()
        direction = self.model.step(gradient)
        direction -= direction.mean()
        slope = gradient @ direction
        if not slope > 0:
            return True
        spread = np.zeros(len(self.coef))
        spread[free] = direction
        change = blas.dsymv(1.0, self.hessian.T, spread)
        curvature = direction @ change[free]
        # The model's own step of 1 is the most exact, unless the block proves much unlike it.
        rounding = newton.MIN_SHIFT * direction**2 @ np.abs(self.hessian.diagonal()[free])
        if abs(curvature) < rounding or abs(curvature - slope) < slope / 2:
            curvature = slope

        lower = np.where(side > 0, 0, self.problem.lower[free])
        upper = np.where(side < 0, 0, self.problem.upper[free])
        bound = np.where(direction > 0, upper, lower)
        room = np.full(len(free), np.inf)
        np.divide(bound - coef, direction, out=room, where=direction != 0)
        first = int(room.argmin())
        length = min(slope / curvature if curvature > 0 else np.inf, room[first])
        if np.isinf(length):
            self.unbounded, length = True, 1.0

        moved = coef + length * direction
        # A row left a crumb short of its bound would count as free, and would set the intercept.
        arrived = np.abs(bound - moved) <= 1e-11 * (np.abs(coef) + np.abs(moved))
        self.coef[free] = np.where(arrived, bound, np.clip(moved, lower, upper))
        self.residual -= length * change
        if length < room[first]:
            return True
        self.free = np.delete(free, first)
        self.model.remove(first)
        return False
