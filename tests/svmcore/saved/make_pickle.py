"""Made version_0_1_0.pickle, under release 0.1.0. That file never changes."""

import pickle
from pathlib import Path

import numpy as np
from scipy import sparse

from svmcore import SVC, SVR, Kernel, KernelMatrix, Problem, solve


def main():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(30, 3)), rng.normal(size=(8, 3))
    y = np.sin(2 * X[:, 0]) + X[:, 1]
    labels = y.argsort().argsort() // 10
    fits = {
        "regression": (SVR(kernel="exponential"), X, y, new),
        "two classes": (SVC(kernel="linear"), X, y > 0, new),
        "one-vs-one": (SVC(), X, labels, new),
        "one-vs-rest": (SVC(multi_class="ovr", loss="squared_hinge"), X, labels, new),
        "sparse": (SVC(), sparse.csr_array(X), labels, sparse.csr_array(new)),
        "precomputed": (SVC(kernel="precomputed"), X @ X.T, labels, new @ X.T),
    }
    saved = {}
    for name, (svm, rows, target, queries) in fits.items():
        svm.fit(rows, target)
        saved[name] = (
            svm,
            rows,
            target,
            queries,
            getattr(svm, "decision_function", svm.predict)(queries),
        )
    problem = Problem.regression(KernelMatrix(X, Kernel("rbf", 0.5)), y, C=2.0)
    solution = solve(problem)
    saved["solution"] = (problem, solution, new, solution.function(new))
    Path(__file__).with_name("version_0_1_0.pickle").write_bytes(pickle.dumps(saved, protocol=4))


if __name__ == "__main__":  # the search for doctests imports this file
    main()
