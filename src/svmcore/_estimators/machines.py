"""The ways to cut an estimator's task into machines, each one binary classifier or regressor.

The machines' coefficients share one table, with a row for each training row.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from svmcore._checks import Floats, Indices
from svmcore._problem import Loss


class _Compact:
    """Stands for an array of few distinct values in a pickle, and loads as that array."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array

    def __reduce__(self) -> tuple[Any, ...]:
        values, codes = np.unique(self._array, return_inverse=True)
        if len(values) == 1:
            return np.repeat, (values, len(codes))
        if len(values) > min(2**16, len(codes) // 2):
            return np.asarray, (self._array,)
        return np.take, (values, codes.astype(np.min_scalar_type(len(values))))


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

    def __reduce__(self) -> tuple[Any, ...]:
        compact: dict[str, Any] = {"y": _Compact(self._loss.y), "C": _Compact(self._loss.C)}
        return type(self), (replace(self._loss, **compact),)


class Classifiers(Machines):
    """Machines that each set a class, which is positive, against another or against the rest."""

    nu: float | None = None

    def __init__(
        self, labels: Indices, n_classes: int, C: Floats, squared: bool, nu: float | None = None
    ) -> None:
        self.labels, self.C, self.squared, self.nu = labels, C, squared, nu
        self.pairs = self._list_pairs(n_classes)
        """The two classes of each machine, with −1 for the rest."""
        self.count = len(self.pairs)
        self.n_columns = self.count if self.pairs[0, 1] < 0 else n_classes - 1
        class_sizes = np.bincount(labels)
        self.sizes = np.where(
            self.pairs[:, 1] < 0, len(labels), class_sizes[self.pairs].sum(axis=1)
        )
        self.by_class = np.argsort(labels.astype(np.int16), kind="stable")
        self.class_starts = np.concatenate(([0], np.cumsum(class_sizes)))

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def _list_pairs(self, n_classes: int) -> Indices:
        raise NotImplementedError

    def against_rest(self, label: int, rows: Indices | slice = slice(None)) -> Loss:
        signs = 2.0 * (self.labels[rows] == label) - 1
        return Loss(signs, self.C[rows], 0.0, True, self.squared, self.nu)

    def arrange(self, rows: Indices) -> Indices:
        return rows[np.argsort(self.labels[rows].astype(np.int16), kind="stable")]

    def __reduce__(self) -> tuple[Any, ...]:
        labels, C = _Compact(self.labels), _Compact(self.C)
        return type(self), (labels, self.n_classes, C, self.squared, self.nu)


class OneVsRest(Classifiers):
    """A machine for each class; two classes need only the second's."""

    def _list_pairs(self, n_classes: int) -> Indices:
        positives = range(n_classes) if n_classes > 2 else [1]
        return np.array([(label, -1) for label in positives], dtype=np.intp)

    def loss(self, number: int) -> Loss:
        return self.against_rest(1 if self.count == 1 else number)


class OneVsOne(Classifiers):
    """A machine for each pair (0, 1), (0, 2), ..., (1, 2), ..., with the first class positive.

    The table has LIBSVM's layout: a row's columns are the other classes, in order.
    """

    def _list_pairs(self, n_classes: int) -> Indices:
        classes = np.arange(n_classes)
        return np.ascontiguousarray(np.argwhere(classes[:, None] < classes))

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
