"""Several classes from binary machines: one-vs-one and one-vs-rest."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from svmcore._checks import Floats, Indices
from svmcore._estimators.machines import Machine
from svmcore._problem import Problem
from svmcore._solution import Solution


def _machine(
    labels: Indices, positive: int, C: Floats, squared: bool, rows: Indices | None = None
) -> Machine:
    chosen = slice(None) if rows is None else rows
    return Machine(
        lambda matrix: Problem.classification(
            matrix, 2.0 * (labels[chosen] == positive) - 1, C[chosen], squared
        ),
        rows,
    )


def one_vs_rest(labels: Indices, n_classes: int, C: Floats, squared: bool) -> list[Machine]:
    """A machine for each class; two classes need only the second's."""
    positives = [1] if n_classes == 2 else range(n_classes)
    return [_machine(labels, positive, C, squared) for positive in positives]


def one_vs_one(labels: Indices, n_classes: int, C: Floats, squared: bool) -> list[Machine]:
    """A machine for each pair (0, 1), (0, 2), ..., (1, 2), ..., with the first class positive."""
    members = [np.flatnonzero(labels == label) for label in range(n_classes)]
    return [
        _machine(labels, i, C, squared, np.sort(np.concatenate((members[i], members[j]))))
        for i, j in combinations(range(n_classes), 2)
    ]


def machine_coef(solutions: Sequence[Solution], n_vectors: int) -> Floats:
    """Support vectors by machines."""
    coef = np.zeros((n_vectors, len(solutions)))
    for number, solution in enumerate(solutions):
        coef[solution._support.rows, number] = solution.coef[solution.coef != 0]
    return coef


def pair_coef(
    solutions: Sequence[Solution], labels: Indices, n_classes: int
) -> tuple[Floats, Indices]:
    """LIBSVM's layout, transposed: each support vector's coefficient against each other class.

    Also gives the pair that each of those coefficients belongs to.
    """
    coef = np.zeros((len(labels), n_classes - 1))
    pair_of = np.empty((n_classes, n_classes - 1), dtype=np.intp)
    for number, (i, j) in enumerate(combinations(range(n_classes), 2)):
        values = solutions[number].coef[solutions[number].coef != 0]
        coef[solutions[number]._support.rows, np.where(values > 0, j - 1, i)] = values
        pair_of[i, j - 1] = pair_of[j, i] = number
    return coef, pair_of[labels]


def _by_first_class(decisions: Floats, n_classes: int) -> Iterator[tuple[int, Floats]]:
    """Each class, with the decisions of its pairs against the classes after it."""
    end = 0
    for i in range(n_classes - 1):
        start, end = end, end + n_classes - 1 - i
        yield i, decisions[:, start:end]


def _tally(gains: Floats, n_classes: int) -> Floats:
    """For each class, the gains of the pairs that it leads less those of the pairs it trails."""
    totals = np.zeros((len(gains), n_classes))
    for i, part in _by_first_class(gains, n_classes):
        totals[:, i] += part.sum(axis=1)
        totals[:, i + 1 :] -= part
    return totals


def count_votes(first_wins: np.ndarray, n_classes: int) -> Floats:
    # Class c trails in c pairs, and wins each of those that the leader does not.
    return _tally(first_wins, n_classes) + np.arange(n_classes)


def class_scores(decisions: Floats, n_classes: int) -> Floats:
    """Votes, with ties broken by the summed decisions squeezed to within a third of a vote."""
    confidence = _tally(decisions, n_classes)
    return count_votes(decisions >= 0, n_classes) + confidence / (3 * (np.abs(confidence) + 1))
