"""svmcore's four solvers, on problems of the kinds that each is made for."""

import threading
import time
import warnings
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

import svmcore

from .solver_cases import EPSILON, Case, from_table, synthetic
from .tables import markdown

SOLVERS = ("smo", "chunking", "interior_point", "active_set")
TIME_LIMIT = 6


class _Deadline(threading.Event):
    """Set once the process has used `TIME_LIMIT` more seconds of CPU time."""

    def __init__(self) -> None:
        super().__init__()
        self.start = time.process_time()

    def is_set(self) -> bool:
        return time.process_time() > self.start + TIME_LIMIT


def compare(folder: str | None) -> str:
    def first(name: str, n: int, C: float) -> Case:
        case = from_table(name, folder)
        return replace(case, X=case.X[:n], y=case.y[:n], C=C)

    rows = []
    for kind, case, kernel, tol in (
        ("An everyday fit", first("magic", 2000, 10), "rbf", 1e-3),
        ("Few support vectors", synthetic("SVC", 50_000, 3, C=1e4, noise=0), "rbf", 1e-3),
        ("The same, in Python", synthetic("SVC", 50_000, 3, C=1e4, noise=0), "callable", 1e-3),
        ("High accuracy", first("airfoil", 1300, 1000), "rbf", 1e-9),
        ("Large C, many free rows", first("concrete", 900, 1e5), "rbf", 1e-3),
        ("Large C, low rank", first("magic", 1500, 1e4), "linear", 1e-3),
        ("Hard margin", synthetic("SVC", 10_000, 3, C=np.inf, noise=0), "rbf", 1e-3),
    ):
        cells = [_seconds(case, kernel, solver, tol) for solver in SOLVERS]
        rows.append([kind, f"{case.label}, {kernel}, `tol` {tol:g}", *cells])
    return markdown(["CPU seconds", "Problem", *(f"`{name}`" for name in SOLVERS)], rows, labels=2)


def _seconds(case: Case, kernel: str, solver: str, tol: float) -> str:
    def rbf_in_python(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        return np.exp(-case.gamma * cdist(X, Z, "sqeuclidean"))

    function = svmcore.Kernel(rbf_in_python if kernel == "callable" else kernel, gamma=case.gamma)
    cancel = _Deadline()
    matrix = svmcore.KernelMatrix(case.X, function)
    if case.model == "SVC":
        problem = svmcore.Problem.classification(matrix, 2 * case.y - 1, case.C)
    else:
        problem = svmcore.Problem.regression(matrix, case.y, case.C, EPSILON)
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            solution = svmcore.solve(problem, solver=solver, tol=tol, n_jobs=1, cancel=cancel)
    except CancelledError:
        return f"over {TIME_LIMIT}"
    except ValueError as error:
        if "at most" not in str(error):
            raise
        return "too large"
    seconds = f"{time.process_time() - cancel.start:.2g}"
    return seconds if solution.converged else f"{seconds}, stopped at gap {solution.kkt_gap:.0e}"
