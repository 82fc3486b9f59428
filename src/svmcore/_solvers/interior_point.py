"""A primal-dual interior-point method with Mehrotra's predictor and corrector.

With t ≥ |β| in place of |β|, the dual problem is a quadratic programme with four inequalities a
row. Their slacks s and multipliers z are held as 4 × n arrays, in this order:

    β − lower ≥ 0      upper − β ≥ 0      t − β ≥ 0      t + β ≥ 0

An infinite bound has no inequality, and with ε = 0 there is no t. Newton steps follow the path
s·z = μ towards μ = 0, each at the cost of one Cholesky factorisation of the whole kernel matrix.
The path never touches a bound, so each iterate is rounded to the bounds that it is heading for.
"""

from dataclasses import replace

import numpy as np

from svmcore._checks import Floats
from svmcore._problem import Problem
from svmcore._solvers import active_set, newton
from svmcore._solvers.contract import MAX_DENSE_ROWS, Limits, Outcome
from svmcore._threads import one_blas_thread

MAX_STEPS = 80
TO_BOUNDARY = 0.995


@one_blas_thread()
def run(problem: Problem, start: Floats, limits: Limits) -> Outcome:
    """Solve from the centre of the box; `start` serves only if no iterate is better."""
    rows = np.flatnonzero(problem.lower < problem.upper)
    if len(rows) > MAX_DENSE_ROWS:
        raise ValueError(
            f"solver='interior_point' holds the whole kernel matrix, so it takes at most "
            f"{MAX_DENSE_ROWS:,} rows, and this problem has {len(rows):,}. Use solver='smo'."
        )
    residual = problem.residual(start)
    if problem.kkt_gap(start, residual) <= limits.tol:
        return Outcome(start, residual, 0)

    part = problem._subset(rows)
    path = _CentralPath(part, newton.hessian(problem, rows), problem._total)
    best, best_objective, n_iter = start, newton.objective_at_most(problem, start, residual), 0
    while n_iter < MAX_STEPS and n_iter != limits.max_iter:
        limits.check_cancel()
        moved = path.advance()
        n_iter += 1
        if part._has_diverged(path.coef):
            break
        coef = path.rounded()
        if coef is not None:
            residual = part.y - path.hessian @ coef
            solved = part.kkt_gap(coef, residual) <= limits.tol
            objective = newton.objective_at_most(part, coef, residual)
            if solved or objective < best_objective:
                best[rows], best_objective = coef, objective
            if solved:
                break
            part._check_feasible(coef, residual)
        if not moved:
            break
    del path

    # The crossover. It returns at once unless rounding error ended the path short of `tol`.
    left = -1 if limits.max_iter < 0 else limits.max_iter - n_iter
    outcome = active_set.run(problem, best, replace(limits, max_iter=left))
    return replace(outcome, n_iter=n_iter + outcome.n_iter)


class _CentralPath:
    """The iterate. An inequality that is absent keeps s = 1 and z = 0."""

    def __init__(self, problem: Problem, hessian: Floats, total: float) -> None:
        self.problem, self.hessian, self.total = problem, hessian, total
        self.curvature = newton.typical_curvature(hessian)
        lower, upper = problem.lower, problem.upper
        tube = np.full(len(lower), problem.epsilon > 0)
        self.present = np.array([np.isfinite(lower), np.isfinite(upper), tube, tube])

        spread = np.ptp(problem.y) or 1.0
        reach = spread / self.curvature
        low = np.where(self.present[0], lower, -reach)
        high = np.where(self.present[1], upper, reach)
        self.coef = (low + high) / 2
        t = np.abs(self.coef) + (high - low) / 4
        slack = [self.coef - lower, upper - self.coef, t - self.coef, t + self.coef]
        self.s = np.where(self.present, slack, 1.0)
        force = spread + np.ptp(hessian @ self.coef)
        self.z = self.present * (force * (high - low) / self.s)
        self.first_mu = self._mu(self.s, self.z)

    def _mu(self, s: Floats, z: Floats) -> float:
        return float((s * z).sum() / max(np.count_nonzero(self.present), 1))

    def advance(self) -> bool:
        """Take one step. False if there is no point in another."""
        s, z, epsilon = self.s, self.z, self.problem.epsilon
        w = z / s
        tube = w[2] + w[3] if epsilon else np.ones(len(self.coef))
        barrier = w[0] + w[1] + 4 * w[2] * (w[3] / tube)
        model = newton.NewtonModel(self.hessian, self.curvature, barrier)
        residual = self.problem.y - self.hessian @ self.coef

        def direction(target: Floats) -> tuple[Floats, Floats, Floats, float]:
            """Newton's step towards s·z = target, with t and z eliminated, and its safe length."""
            p = self.present * target / s
            dt = (p[2] + p[3] - epsilon) / tube
            gradient = residual + p[0] - p[1] - p[2] + p[3] + (w[2] - w[3]) * dt
            # Taking out the intercept keeps the right side, and so the solve's error, small.
            gradient -= np.average(gradient, weights=1 / (barrier + self.curvature))
            d = model.step(gradient, self.total - self.coef.sum())
            ds = self.present * [d, -d, dt - 2 * d * w[3] / tube, dt + 2 * d * w[2] / tube]
            dz = p - z - w * ds
            fastest_fall = max((-ds / s).max(), (-dz / np.where(self.present, z, 1)).max())
            return d, ds, dz, TO_BOUNDARY / max(fastest_fall, TO_BOUNDARY)

        mu = self._mu(s, z)
        d, ds, dz, length = direction(np.zeros_like(s))
        if mu > 0:
            centring = min((self._mu(s + length * ds, z + length * dz) / mu) ** 3, 1)
            d, ds, dz, length = direction(centring * mu - ds * dz)
        self.coef = self.coef + length * d
        self.s, self.z = s + length * ds, z + length * dz
        return length > 1e-6 and 1e-30 < self._mu(self.s, self.z) / (self.first_mu or 1) < 1e30

    def rounded(self) -> Floats | None:
        """The iterate with rows moved onto their bounds; None if Σβ cannot then be restored."""
        lower, upper = self.problem.lower, self.problem.upper
        w = self.z / self.s
        # As μ falls, z/s grows without limit on a bound and vanishes away from it.
        pull = np.array([w[0], w[1], np.minimum(w[2], w[3])])
        held = pull.max(axis=0) > self.curvature
        bound = np.choose(pull.argmax(axis=0), [lower, upper, np.zeros_like(lower)])
        coef = np.where(held, bound, np.clip(self.coef, lower, upper))

        excess = coef.sum() - self.total
        if abs(excess) <= 1e-15 * np.abs(coef).sum():
            return coef
        room = np.where(held, 0, np.minimum(coef - lower, upper - coef))
        room = np.minimum(room, np.abs(coef))
        return coef - room * (excess / room.sum()) if room.sum() > abs(excess) else None
