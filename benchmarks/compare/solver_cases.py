"""The problems on which the solvers are compared, and the judge of a fitted model."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .tables import load

MAX_ROWS = 20_000
PREDICTED_ROWS = 4_000
EPSILON = 0.1

# table: (model, C)
PROTOCOL = {
    "spambase": ("SVC", 10),
    "magic": ("SVC", 10),
    "adult": ("SVC", 1),
    "letter": ("SVC", 10),
    "usps": ("SVC", 10),
    "abalone": ("SVR", 10),
    "wine_white": ("SVR", 3),
    "bike_hour": ("SVR", 3),
    "california": ("SVR", 3),
}
OTHERS = {
    "credit_g": ("SVC", 1),
    "satimage": ("SVC", 10),
    "pendigits": ("SVC", 10),
    "shuttle": ("SVC", 10),
    "concrete": ("SVR", 10),
    "airfoil": ("SVR", 10),
    "power_plant": ("SVR", 3),
    "protein": ("SVR", 1),
}


@dataclass(frozen=True)
class Case:
    """Rows to fit and rows to predict. The first `len(y_test)` of the latter are held out."""

    name: str
    model: str
    C: float
    X: NDArray
    y: NDArray
    X_new: NDArray
    y_test: NDArray

    @property
    def gamma(self) -> float:
        return float(1 / self.X.var(axis=0).sum())

    @property
    def label(self) -> str:
        cost = f"C {self.C:g}" if "C" in self.parameters else "ν 0.5"
        return f"{self.name}, {self.model}, {cost}, {len(self.X):,} × {self.X.shape[1]}"

    @property
    def parameters(self) -> dict:
        tube = {"epsilon": EPSILON} if self.model == "SVR" else {}
        cost = {} if self.model == "NuSVC" else {"C": self.C}
        return {**cost, "gamma": self.gamma, "tol": 1e-3, "cache_size": 1000, **tube}

    def test_error(self, predicted: NDArray) -> float:
        """The share wrong, or the RMSE of the standardised target, on the held-out rows."""
        predicted = predicted[: len(self.y_test)]
        if self.model == "SVC":
            return float(np.mean(predicted != self.y_test))
        return float(np.sqrt(np.mean((predicted - self.y_test) ** 2)))


def from_table(name: str, folder: str | None, max_rows: int = MAX_ROWS) -> Case:
    """Standardise numbers, make categories one-hot, and hold out a tenth of the rows or more."""
    model, C = (PROTOCOL | OTHERS)[name]
    table = load(name, folder).dropna()
    inputs, target = table.iloc[:, :-1].copy(), table.iloc[:, -1]
    numeric = inputs.select_dtypes("number")
    inputs[numeric.columns] = (numeric - numeric.mean()) / numeric.std().replace(0, 1)
    X = np.ascontiguousarray(pd.get_dummies(inputs), dtype=float)
    if model == "SVC":
        y = pd.factorize(target, sort=True)[0]
    else:
        y = ((target - target.mean()) / target.std()).to_numpy()
    n = min(max_rows, len(X) - len(X) // 10)
    X_new = np.resize(np.roll(X, -n, axis=0), (PREDICTED_ROWS, X.shape[1]))
    return Case(name, model, C, X[:n], y[:n], X_new, y[n : n + PREDICTED_ROWS])


def synthetic(model: str, n_rows: int, n_features: int, C: float = 1, noise: float = 0.3) -> Case:
    """A smooth function of three random directions, or its sign, with Gaussian noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows + PREDICTED_ROWS, n_features))
    u, v, w = (X @ np.linalg.qr(rng.normal(size=(n_features, 3)))[0]).T
    y = np.sin(2 * u) + 0.5 * v * w + noise * rng.normal(size=len(X))
    if model.endswith("SVC"):
        y = (y > 0).astype(int)
    return Case("synthetic", model, C, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


def twonorm(n_rows: int) -> Case:
    """Two unit Gaussians in 20 dimensions, four apart, so that the best error is 2.3%."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows + PREDICTED_ROWS)
    X = rng.normal(size=(len(y), 20)) + (2 * y[:, None] - 1) * 2 / np.sqrt(20)
    return Case("twonorm", "SVC", 1, X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


@dataclass(frozen=True)
class Model:
    """A fitted model's `support_` and `dual_coef_`, in LIBSVM's layout."""

    support: NDArray
    dual_coef: NDArray


def kkt_gaps(case: Case, models: list[Model]) -> NDArray:
    """Each model's KKT gap, the largest over its pairs of classes, in float64 and NumPy alone."""
    coef = np.zeros((len(models[0].dual_coef), len(case.X), len(models)))
    for k, model in enumerate(models):
        coef[:, model.support, k] = model.dual_coef
    if case.model == "SVR":
        return _gaps(case, case.X, case.y, coef[0], -case.C, case.C, EPSILON)

    classes = np.unique(case.y)
    if len(classes) == 2:
        coef = -coef  # scikit-learn turns the sign for two classes.
    worst = np.zeros(len(models))
    for a, b in combinations(range(len(classes)), 2):
        first, second = case.y == classes[a], case.y == classes[b]
        X = np.vstack([case.X[first], case.X[second]])
        y = np.repeat([1.0, -1.0], [first.sum(), second.sum()])
        bound = case.C * y[:, None]
        beta = np.vstack([coef[b - 1, first], coef[a, second]])
        gaps = _gaps(case, X, y, beta, np.minimum(bound, 0), np.maximum(bound, 0), 0.0)
        worst = np.maximum(worst, gaps)
    return worst


def _gaps(
    case: Case,
    X: NDArray,
    y: NDArray,
    beta: NDArray,
    lower: NDArray | float,
    upper: NDArray | float,
    epsilon: float,
) -> NDArray:
    X = X * np.sqrt(case.gamma)
    norms = (X**2).sum(axis=1)
    used = beta.any(axis=1)
    vectors, vector_norms, weights = 2 * X[used].T, norms[used], beta[used]
    residual = np.empty_like(beta)
    for i in range(0, len(X), 32):
        rows = slice(i, i + 32)
        block = X[rows] @ vectors
        block -= vector_norms
        block -= norms[rows, None]
        residual[rows] = y[rows, None] - np.exp(block, out=block) @ weights
    up = np.where(beta < upper, residual - np.where(beta >= 0, epsilon, -epsilon), -np.inf)
    down = np.where(beta > lower, residual - np.where(beta > 0, epsilon, -epsilon), np.inf)
    return np.maximum(up.max(axis=0) - down.min(axis=0), 0)
