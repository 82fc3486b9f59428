"""From the decisions of one-vs-one's pairs to scores for the classes."""

import functools
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svmcore._checks import Floats


@functools.lru_cache(maxsize=4)
def _sides(n_classes: int) -> Any:
    """Classes by pairs: +1 where the class is a pair's first, and −1 where it is its second."""
    classes = np.concatenate(np.triu_indices(n_classes, 1))
    n_pairs = len(classes) // 2
    return csr_array((np.repeat([1.0, -1.0], n_pairs), (classes, np.tile(np.arange(n_pairs), 2))))


def count_votes(first_wins: np.ndarray, n_classes: int) -> Floats:
    # Class c is the second of c pairs, and wins each of those that the first does not.
    return (_sides(n_classes) @ np.ascontiguousarray(first_wins.T)).T + np.arange(n_classes)


def class_scores(decisions: Floats, n_classes: int) -> Floats:
    """Votes, with ties broken by the summed decisions squeezed to within a third of a vote."""
    confidence = (_sides(n_classes) @ decisions.T).T
    return count_votes(decisions >= 0, n_classes) + confidence / (3 * (np.abs(confidence) + 1))
