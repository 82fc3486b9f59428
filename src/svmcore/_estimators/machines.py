"""The ways to cut an estimator's task into machines, each one binary classifier or regressor.

The machines' coefficients share one table, with a row for each training row.
"""

import numpy as np

from svmcore._checks import Floats, Indices
from svmcore._problem import Loss


class Machines:
    """Machines on all the rows, each with a column of the table."""

    count: int
    n_columns: int

    def loss(self, number: int) -> Loss:
        raise NotImplementedError

    def cells(self, number: int) -> tuple[Indices | slice, Indices | int]:
        """A machine's rows, and their columns in the table."""
        return slice(None), number

    def outputs(self, rows: Indices) -> Indices | None:
        """The machine that each cell of these rows belongs to; None if that is its column."""
        return None

    def arrange(self, rows: Indices) -> Indices:
        """Support rows in the order that scikit-learn keeps them."""
        return rows


class OneMachine(Machines):
    count = n_columns = 1

    def __init__(self, loss: Loss) -> None:
        self._loss = loss

    def loss(self, number: int) -> Loss:
        return self._loss


class _Classifiers(Machines):
    def __init__(self, labels: Indices, C: Floats, squared: bool) -> None:
        self.labels, self.C, self.squared = labels, C, squared

    def against_rest(self, label: int, rows: Indices | slice = slice(None)) -> Loss:
        return Loss(2.0 * (self.labels[rows] == label) - 1, self.C[rows], 0.0, True, self.squared)

    def arrange(self, rows: Indices) -> Indices:
        return rows[np.argsort(self.labels[rows], kind="stable")]


class OneVsRest(_Classifiers):
    """A machine for each class; two classes need only the second's."""

    def __init__(self, labels: Indices, n_classes: int, C: Floats, squared: bool) -> None:
        super().__init__(labels, C, squared)
        self.count = self.n_columns = 1 if n_classes == 2 else n_classes

    def loss(self, number: int) -> Loss:
        return self.against_rest(1 if self.count == 1 else number)


class OneVsOne(_Classifiers):
    """A machine for each pair (0, 1), (0, 2), ..., (1, 2), ..., with the first class positive.

    The table has LIBSVM's layout: a row's columns are the other classes, in order.
    """

    def __init__(self, labels: Indices, n_classes: int, C: Floats, squared: bool) -> None:
        super().__init__(labels, C, squared)
        classes, class_sizes = np.arange(n_classes), np.bincount(labels)
        self.pairs = np.ascontiguousarray(np.argwhere(classes[:, None] < classes))
        self.count, self.n_columns = len(self.pairs), n_classes - 1
        self.sizes = class_sizes[self.pairs].sum(axis=1)
        self.by_class = np.argsort(labels, kind="stable")
        self.class_starts = np.concatenate(([0], np.cumsum(class_sizes)))

    def loss(self, number: int) -> Loss:
        return self.against_rest(self.pairs[number, 0], self.cells(number)[0])

    def cells(self, number: int) -> tuple[Indices, Indices]:
        i, j = self.pairs[number]
        first, second = (self.by_class[slice(*self.class_starts[c : c + 2])] for c in (i, j))
        return np.concatenate((first, second)), np.repeat((j - 1, i), (len(first), len(second)))

    def outputs(self, rows: Indices) -> Indices:
        first, second = self.pairs.T
        pair_of = np.empty((self.n_columns + 1, self.n_columns), dtype=np.intp)
        pair_of[first, second - 1] = pair_of[second, first] = np.arange(self.count)
        return pair_of[self.labels[rows]]
