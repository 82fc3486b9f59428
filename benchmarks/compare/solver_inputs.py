"""svmcore beside its peers on one thread: other kinds of input, the nu estimators, probabilities.

Times are CPU seconds in this process, the contenders taking turns, with the best of each kept.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import sklearn.svm
from scipy import sparse
from sklearn.datasets import load_iris, make_blobs
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

import svmcore

from .solver_cases import OTHERS, PROTOCOL, Case, from_table
from .tables import markdown

# Near the share of support vectors that the table's C gives.
NU = {"spambase": 0.2, "magic": 0.3, "adult": 0.35, "letter": 0.1, "usps": 0.1}
TIGHT_ROWS, PROBABILITY_ROWS = 1500, 3000
DEALS = 3  # of the rows into folds


def take_turns(calls: Sequence[Callable[[], object]], budget: float = 0.4) -> list[float]:
    """Each call's best CPU time, of as many as start within its budget."""
    times: list[list[float]] = [[] for _ in calls]
    with threadpool_limits(1):
        while waiting := [k for k, spent in enumerate(times) if sum(spent) < budget]:
            for k in waiting:
                start = time.process_time()
                calls[k]()
                times[k].append(time.process_time() - start)
    return [min(spent) for spent in times]


@dataclass(frozen=True)
class Input:
    label: str
    peer: str
    X: Any
    y: Any
    X_test: Any
    y_test: Any
    parameters: dict = field(default_factory=dict)

    def make_peer(self) -> Any:
        if self.peer == "LinearSVC":
            loss = self.parameters.get("loss", "hinge")
            return sklearn.svm.LinearSVC(loss=loss, random_state=0)
        if self.peer == "intelex":
            import sklearnex.svm

            return sklearnex.svm.SVC(**self.parameters, n_jobs=1)
        return sklearn.svm.SVC(**self.parameters)


def text_like(n_rows: int, n_words: int = 50_000, density: float = 0.002) -> tuple[Any, Any]:
    """TF-IDF rows of words drawn by Zipf's law, and the noisy sign of a linear score."""
    rng, length = np.random.default_rng(0), int(1.25 * density * n_words)
    chances = 1 / np.arange(10, n_words + 10)
    words = rng.choice(n_words, size=n_rows * length, p=chances / chances.sum()).astype(np.int32)
    rows = np.arange(n_rows, dtype=np.int32).repeat(length)
    counts = sparse.csr_matrix((np.ones(len(words)), (rows, words)), shape=(n_rows, n_words))
    X = TfidfTransformer().fit_transform(counts)
    score = X @ (rng.normal(size=n_words) * chances**0.5)
    return X, score + 0.3 * score.std() * rng.normal(size=n_rows) > np.median(score)


def _split(label: str, peer: str, X: Any, y: Any, n: int, **parameters: Any) -> Input:
    return Input(label, peer, X[:n], y[:n], X[n:], y[n:], parameters)


def _inputs(folder: str) -> Iterator[Input]:
    cases = {name: from_table(name, folder, 40_000) for name in ("letter", "adult", "magic")}
    for name, n in (("letter", 4000), ("adult", 5000)):
        c = cases[name]
        X, y = sparse.csr_matrix(c.X[: n + 1000]), c.y[: n + 1000]
        yield _split(f"{name}, {n:,} rows, CSR", "sklearn", X, y, n, **c.parameters)
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    yield Input("iris, CSR", "sklearn", *(sparse.csr_matrix(frame), labels.to_numpy()) * 2)
    yield Input("iris, data frame", "sklearn", *(frame, labels) * 2)
    for c in (cases["letter"], cases["magic"]):
        K, label = rbf_kernel(c.X[:5000], c.X[:4000], c.gamma), f"{c.name}, 4,000 rows, precomputed"
        yield _split(label, "sklearn", K, c.y[:5000], 4000, C=c.C, kernel="precomputed")
    X, y = make_blobs(3300, 32, centers=300, cluster_std=5, random_state=0)
    yield _split("300 classes, 3,000 × 32", "sklearn", X, y, 3000)
    X = np.random.default_rng(0).normal(size=(400, 20_000))
    X += 0.05 * (y := np.arange(400) % 2)[:, None]
    yield _split("dense, 200 × 20,000", "intelex", X, y, 200)
    X, y = text_like(7000)
    yield _split("text, 2,000 × 50,000, RBF", "intelex", X[:3000], y[:3000], 2000)
    yield _split("text, 5,000 × 50,000, linear", "LinearSVC", X, y, 5000, kernel="linear")
    c, label = cases["adult"], "adult, 40,000 rows, linear, squared hinge"
    squared = {"kernel": "linear", "loss": "squared_hinge"}
    yield Input(label, "LinearSVC", c.X, c.y, c.X_new[: len(c.y_test)], c.y_test, squared)


def other_inputs(args: argparse.Namespace) -> str:
    rows = []
    for task in _inputs(args.data):
        svms = [task.make_peer(), svmcore.SVC(**task.parameters, n_jobs=1)]
        fit = take_turns([partial(svm.fit, task.X, task.y) for svm in svms])
        calls = [partial(svm.predict, task.X_test[:1]) for svm in svms]
        take_turns(calls, 1e-9)  # a first call may lay the model out
        one = take_turns(calls, 0.05)
        errors = " / ".join(f"{1 - svm.score(task.X_test, task.y_test):.4f}" for svm in svms)
        cells = [f"{1e3 * fit[1]:.3g}", f"{fit[0] / fit[1]:.1f}"]
        cells += [f"{1e6 * one[1]:.0f}", f"{one[0] / one[1]:.1f}"]
        rows.append([task.label, task.peer, *cells, errors])
    header = ["Input", "Peer", "Fit, ms", "Peer ÷ svmcore", "One row, µs", "Peer ÷ svmcore"]
    return markdown([*header, "Test error, peer / svmcore"], rows, labels=2)


def _nu_tasks(args: argparse.Namespace) -> Iterator[tuple[Case, dict]]:
    cases = [from_table(n, args.data) for n in PROTOCOL if n in (args.cases or PROTOCOL)]
    for case in cases:
        own = {"nu": NU[case.name]} if case.model == "SVC" else {"nu": 0.5, "C": case.C}
        yield replace(case, model=f"Nu{case.model}"), own
    for case in cases:
        yield replace(case, model="OneClassSVM"), {"nu": 0.1}


def _difference(case: Case, parameters: dict) -> float:
    """The largest between svmcore's and LIBSVM's decisions, on fewer rows and at a tight tol."""
    pairs = {"decision_function_shape": "ovo"} if case.model == "NuSVC" else {}
    values = []
    for module in (svmcore, sklearn.svm):
        svm = getattr(module, case.model)(**parameters, **pairs, tol=1e-7)
        svm.fit(case.X[:TIGHT_ROWS], case.y[:TIGHT_ROWS])
        values.append(getattr(svm, "decision_function", svm.predict)(case.X_new[:200]))
    return float(np.abs(values[0] - values[1]).max())


def nu_estimators(args: argparse.Namespace) -> str:
    import sklearnex.svm

    rows, ratios = [], {}
    for case, own in _nu_tasks(args):
        own |= {"gamma": case.gamma, "cache_size": 1000}
        fits = [
            partial(getattr(svmcore, case.model)(**own, n_jobs=1).fit, case.X, case.y),
            partial(getattr(sklearn.svm, case.model)(**own).fit, case.X, case.y),
        ]
        if case.model != "OneClassSVM":  # intelex has none
            svm = getattr(sklearnex.svm, case.model)(**own, n_jobs=1)
            fits.append(partial(svm.fit, case.X.astype(np.float32), case.y))
        ours, *peers = take_turns(fits, 0.2)
        ratios.setdefault(case.model, []).append(min(peers) / ours)
        times = [f"{peers[0]:.3g}", f"{peers[1]:.3g}" if peers[1:] else "", f"{ours:.3g}"]
        label = f"{case.model}, {case.name}, ν {own['nu']}"
        rows.append([label, *times, f"{min(peers) / ours:.1f}", f"{_difference(case, own):.0e}"])
    for model, found in ratios.items():
        rows.append([f"{model}, geometric mean", "", "", "", f"{geometric_mean(found):.1f}", ""])
    header = ["Fit, seconds", "sklearn", "intelex32", "svmcore", "Fastest peer ÷ svmcore"]
    return markdown([*header, "Largest difference"], rows)


def probabilities(args: argparse.Namespace) -> str:
    rows = []
    for name, (model, _) in (PROTOCOL | OTHERS).items():
        if model != "SVC" or name not in (args.cases or [name]):
            continue
        case = from_table(name, args.data, PROBABILITY_ROWS)
        known = np.flatnonzero(np.isin(case.y_test, case.y))
        new, truth, times, losses = case.X_new[known], case.y_test[known], np.inf, np.zeros(2)
        for deal in range(DEALS):
            settings = case.parameters | {"probability": True, "random_state": deal}
            svms = [sklearn.svm.SVC(**settings), svmcore.SVC(**settings, n_jobs=1)]
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                fits = [partial(svm.fit, case.X, case.y) for svm in svms]
                times = np.minimum(times, take_turns(fits, 0.05))
            losses += [log_loss(truth, s.predict_proba(new), labels=s.classes_) for s in svms]
        (theirs, ours), losses = times, losses / DEALS
        cells = [*(f"{loss:.4f}" for loss in losses), f"{theirs:.3g}", f"{ours:.3g}"]
        rows.append([f"{name}, {len(svms[0].classes_)} classes", *cells, f"{theirs / ours:.1f}"])
    header = ["Table", "Log loss, LIBSVM", "svmcore", "Fit, s, LIBSVM", "svmcore", "Ratio"]
    return markdown(header, rows)
