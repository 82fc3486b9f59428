"""The judge of svmcore's tests: the textbook SVM on a dense matrix, in NumPy and SciPy alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import svmcore
from svmcore import _native


def naive_gram(kernel, X, Z):
    if callable(kernel.name):
        return kernel.name(X, Z)
    return {
        "linear": lambda: X @ Z.T,
        "poly": lambda: (kernel.gamma * X @ Z.T + kernel.coef0) ** kernel.degree,
        "sigmoid": lambda: np.tanh(kernel.gamma * X @ Z.T + kernel.coef0),
        "rbf": lambda: np.exp(-kernel.gamma * cdist(X, Z, "sqeuclidean")),
        "exponential": lambda: np.exp(-kernel.gamma * cdist(X, Z)),
        "imq": lambda: (cdist(X, Z, "sqeuclidean") + kernel.imq_c**2) ** -0.5,
        "precomputed": lambda: X,
    }[kernel.name]()


@dataclass(frozen=True, eq=False)
class Textbook:
    """Classification of y = ±1 if `epsilon` is None, and regression otherwise."""

    X: np.ndarray
    y: np.ndarray
    kernel: svmcore.Kernel
    C: float | np.ndarray = 1.0
    epsilon: float | None = None
    squared: bool = False

    def problem(self, cache_size=200):
        matrix = svmcore.KernelMatrix(self.X, self.kernel, cache_size)
        if self.epsilon is None:
            return svmcore.Problem.classification(matrix, self.y, self.C, self.squared)
        return svmcore.Problem.regression(matrix, self.y, self.C, self.epsilon, self.squared)

    def solve(self, **options):
        return svmcore.solve(self.problem(), **options)

    @cached_property
    def K(self):
        return naive_gram(self.kernel, self.X, self.X)

    @cached_property
    def costs(self):
        return np.broadcast_to(self.C, self.y.shape).astype(float)

    @cached_property
    def ridge(self):
        return self.squared * 0.5 / np.where(self.costs > 0, self.costs, np.inf)

    @cached_property
    def box(self):
        size = np.where(self.costs > 0, np.inf if self.squared else self.costs, 0)
        if self.epsilon is None:
            return np.where(self.y > 0, 0, -size), np.where(self.y > 0, size, 0)
        return -size, size

    def gap(self, coef):
        """The KKT gap of a β, which must be feasible."""
        (lower, upper), tube = self.box, self.epsilon or 0
        assert ((lower <= coef) & (coef <= upper)).all()
        assert abs(coef.sum()) <= 1e-10 * np.abs(coef).sum()
        r = self.y - self.K @ coef - self.ridge * coef
        rising = np.where(coef >= 0, r - tube, r + tube)[coef < upper]
        falling = np.where(coef > 0, r - tube, r + tube)[coef > lower]
        return max(rising.max(initial=-np.inf) - falling.min(initial=np.inf), 0)

    def excess(self, coef, intercept):
        """How far each row lies on the wrong side of its margin or tube; negative if it is safe."""
        f = self.K @ coef + intercept
        return 1 - self.y * f if self.epsilon is None else np.abs(self.y - f) - self.epsilon

    def primal(self, coef, intercept):
        loss = np.maximum(self.excess(coef, intercept), 0) ** (2 if self.squared else 1)
        return coef @ self.K @ coef / 2 + self.costs @ loss

    def dual(self, coef):
        quadratic = coef @ self.K @ coef + self.ridge @ coef**2
        return self.y @ coef - (self.epsilon or 0) * np.abs(coef).sum() - quadratic / 2

    def dense_qp(self):
        """The optimal β by SLSQP, on the usual pair of non-negative multipliers for each row."""
        (lower, upper), n = self.box, len(self.y)
        join = np.hstack([np.eye(n), -np.eye(n)])
        Q = join.T @ (self.K + np.diag(self.ridge)) @ join
        c = (self.epsilon or 0) - self.y @ join
        signs = join.sum(axis=0)
        result = minimize(
            lambda a: (a @ Q @ a / 2 + c @ a, Q @ a + c),
            np.zeros(2 * n),
            jac=True,
            method="SLSQP",
            bounds=[(0, size) for size in (*upper, *-lower)],
            constraints={"type": "eq", "fun": lambda a: signs @ a, "jac": lambda a: signs},
            options={"ftol": 1e-13, "maxiter": 2000},
        )
        return join @ result.x


def make_rows(n, features=4, *, classes=None, noise=0.3, seed=0):
    """Gaussian rows, and a curved target: a number, or its rank cut into equal classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, features))
    y = np.sin(2 * X[:, 0]) + 0.5 * X[:, -1] + noise * rng.normal(size=n)
    return X, y if classes is None else y.argsort().argsort() * classes // n


def make_task(n, epsilon=None, *, kernel=None, features=4, noise=0.3, seed=0, **settings):
    X, y = make_rows(n, features, classes=2 if epsilon is None else None, noise=noise, seed=seed)
    kernel = kernel or svmcore.Kernel("rbf", gamma=1 / features)
    return Textbook(X, 2.0 * y - 1 if epsilon is None else y, kernel, epsilon=epsilon, **settings)


@pytest.fixture(scope="session")
def gram():
    return naive_gram


@pytest.fixture(scope="session")
def textbook():
    return Textbook


@pytest.fixture(scope="session")
def rows():
    return make_rows


@pytest.fixture(scope="session")
def task():
    return make_task


@pytest.fixture(scope="session", params=["smo", "chunking", "interior_point", "active_set"])
def solver(request):
    return request.param


@pytest.fixture(params=[None, 0.1], ids=["classification", "regression"])
def epsilon(request):
    return request.param


@pytest.fixture(params=["SVC", "SVR"])
def model(request):
    """An estimator class, and a maker of rows that suit it."""
    classes = 3 if request.param == "SVC" else None
    return getattr(svmcore, request.param), lambda *a, **k: make_rows(*a, classes=classes, **k)


@pytest.fixture(scope="session")
def scores():
    """An estimator's real-valued output, which shows differences that class labels would hide."""
    return lambda svm, X: getattr(svm, "decision_function", svm.predict)(X)


@pytest.fixture(
    params=[
        svmcore.Kernel("linear"),
        svmcore.Kernel("poly", gamma=0.2, degree=3, coef0=1.0),
        svmcore.Kernel("rbf", gamma=0.3),
        svmcore.Kernel("exponential", gamma=0.4),
        svmcore.Kernel("imq", imq_c=1.5),
    ],
    ids=lambda kernel: kernel.name,
)
def kernel(request):
    """Each built-in kernel that meets Mercer's condition."""
    return request.param


@pytest.fixture(params=_native.instruction_sets())
def instruction_set(request):
    before = _native.instruction_set()
    _native.use_instruction_set(request.param)
    yield request.param
    _native.use_instruction_set(before)
