"""The analyses of m completed tables, checked and stacked."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._types import Floats


@dataclass(frozen=True, eq=False)
class Analyses:
    """m estimates of k quantities."""

    estimates: Floats
    variances: Floats
    """m by k, as the estimates are."""
    covariances: Floats | None
    """m by k by k, where they were given."""
    labels: tuple[Hashable, ...]
    """In a model of several equations each is a tuple, which names the equation too."""
    df_complete: float
    scalar: bool
    """Whether each table gave a bare number and not a vector."""

    @property
    def names(self) -> tuple[Hashable, ...]:
        return tuple(":".join(map(str, n)) if isinstance(n, tuple) else n for n in self.labels)

    def mean_covariance(self, at: list[int]) -> Floats:
        """The covariance within a table of the quantities at these positions."""
        if self.covariances is not None:
            return self.covariances.mean(axis=0)[np.ix_(at, at)]
        if len(at) > 1:
            raise ValueError(
                "A test of several terms needs their covariances, and pool was given variances "
                "only. Pass it fitted results, or matrices of shape (m, k, k)."
            )
        return np.diag(self.variances.mean(axis=0)[at])


def from_arrays(
    estimates: Iterable[Any],
    variances: Iterable[Any],
    df_complete: float | None,
    labels: Iterable[Sequence[Hashable]] = (),
) -> Analyses:
    """Read one estimate and one variance or covariance for each table.

    Those that are pandas objects bring their own labels.
    """
    estimates, variances = listed(estimates, "estimates"), listed(variances, "variances")
    indexes = (item.index for item in (*estimates, *variances) if hasattr(item, "iloc"))
    shared = _shared([*labels, *indexes])
    values, spreads = stacked(estimates, "estimates"), stacked(variances, "variances")
    if values.ndim > 2 or not values.size:
        raise ValueError(f"estimates must have shape (m,) or (m, k); got {values.shape}.")
    if spreads.shape not in (values.shape, values.shape + values.shape[1:]):
        raise ValueError(
            f"variances has shape {spreads.shape} and estimates {values.shape}. Give a variance "
            "for each estimate, or a k by k covariance matrix for each table."
        )
    m = len(values)
    covariances = spreads if spreads.ndim == 3 else None
    if covariances is not None:
        spreads = np.diagonal(covariances, axis1=1, axis2=2)
    if (spreads < 0).any():
        raise ValueError("variances holds a negative number; give squared standard errors.")
    return Analyses(
        estimates=values.reshape(m, -1),
        variances=spreads.reshape(m, -1),
        covariances=covariances,
        labels=shared or tuple(range(values.size // m)),
        df_complete=np.inf if df_complete is None else float(df_complete),
        scalar=values.ndim == 1,
    )


def listed(items: Any, argument: str) -> list[Any]:
    """One item for each table. A data frame holds a table's figures in each row."""
    if hasattr(items, "iterrows"):
        items = [row for _, row in items.iterrows()]
    elif hasattr(items, "__array__") and np.ndim(items):
        items = np.asarray(items)
    items = list(items) if np.iterable(items) else [items]
    if len(items) < 2:
        raise ValueError(
            f"Pooling needs the analyses of at least 2 completed tables; {argument} holds "
            f"{len(items)}. Draw with m=5 or more and analyse each table."
        )
    return items


def _shared(labellings: list[Sequence[Hashable]]) -> tuple[Hashable, ...]:
    for labels in labellings:
        if list(labels) != list(labellings[0]):
            raise ValueError(
                f"The analyses do not have the same terms: {list(labellings[0])} and "
                f"{list(labels)}. Fit one model, with its terms in one order, to every table."
            )
    return tuple(labellings[0]) if labellings else ()


def stacked(items: list[Any], argument: str) -> Floats:
    try:
        numbers = np.array([np.asarray(item, dtype=float) for item in items])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{argument} must hold numbers, equally many for each table.") from error
    if not np.isfinite(numbers).all():
        table = np.argwhere(~np.isfinite(numbers))[0, 0]
        raise ValueError(
            f"{argument} holds NaN or infinity for table {table}: check that analysis's fit."
        )
    return numbers
