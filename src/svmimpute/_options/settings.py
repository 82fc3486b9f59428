"""What the user asks of the models, checked once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from .declaration import GUESSING, Options, option

STRATEGIES = ("auto", "conditional", "complete_rows", "mean_mode", "drop_columns")
EFFORTS = ("fast", "balanced", "thorough")
KERNELS = ("exponential", "rbf", "imq", "linear", "poly")
BASELINE = "baseline"
"""What reports and scores call the mean or mode, which every fill is compared with."""


_MODELLING = (*GUESSING, "evaluate")


@dataclass(frozen=True)
class Settings(Options):
    """How columns are modelled. A value left as None is chosen for each column."""

    strategy: str = option(
        "auto",
        '{"auto", "conditional", "complete_rows", "mean_mode", "drop_columns"}',
        """How a column's model deals with holes in its inputs. "auto" chooses by validation.""",
        _MODELLING,
    )
    effort: str = option(
        "balanced",
        '{"fast", "balanced", "thorough"}',
        "How much time goes into tuning each model.",
        _MODELLING,
    )
    kernel: str | Callable[..., Any] | None = option(
        None, "str or function, optional", "The SVMs' kernel; exponential by default.", GUESSING
    )
    C: float | None = option(
        None, "float, optional", "The cost of an error; searched for by default.", GUESSING
    )
    gamma: float | None = option(
        None, "float, optional", "The kernel's scale; searched for by default.", GUESSING
    )
    epsilon: float | None = option(
        None, "float, optional", "Half the width of a regression's tube.", GUESSING
    )
    max_iter: int = option(
        5, "int", 'The most sweeps over the columns under ``strategy="mean_mode"``.', GUESSING
    )
    regressor: Any = option(
        None, "scikit-learn estimator, optional", "Takes the SVM's place for numbers.", GUESSING
    )
    classifier: Any = option(
        None, "scikit-learn estimator, optional", "Takes its place for categories.", GUESSING
    )
    random_state: int | None = option(
        0,
        "int, NumPy generator or None",
        "The seed, or where to draw it from. None takes a fresh one.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        generator: Any = self.random_state
        if hasattr(generator, "bytes"):  # a NumPy generator gives up one seed
            object.__setattr__(self, "random_state", int.from_bytes(generator.bytes(4)))
        _check_option("strategy", self.strategy, STRATEGIES)
        _check_option("effort", self.effort, EFFORTS)
        if self.kernel is not None and not callable(self.kernel):
            _check_option("kernel", self.kernel, KERNELS)
        for name in ("C", "gamma"):
            value = getattr(self, name)
            if value is not None and not (_is_finite(value) and value > 0):
                raise ValueError(
                    f"{name} must be a finite number above 0, or None to search for it; "
                    f"got {value!r}."
                )
        if self.epsilon is not None and not (_is_finite(self.epsilon) and self.epsilon >= 0):
            raise ValueError(
                f"epsilon must be a finite number, 0 or more, or None; got {self.epsilon!r}."
            )
        check_count("max_iter", self.max_iter)
        if self.random_state is not None and not _is_whole(self.random_state, least=0):
            raise ValueError(
                "random_state must be a whole number, 0 or more, a NumPy generator or None; "
                f"got {self.random_state!r}."
            )
        for kind in ("regressor", "classifier"):
            if getattr(self, kind) is not None:
                _check_estimator(kind, getattr(self, kind))


def check_count(name: str, value: Any) -> None:
    """Refuse anything but a whole number, 1 or more."""
    if not _is_whole(value, least=1):
        raise ValueError(f"{name} must be a whole number, 1 or more; got {value!r}.")


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _is_whole(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def _check_option(name: str, value: Any, options: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def _check_estimator(kind: str, estimator: Any) -> None:
    from sklearn.base import is_classifier, is_regressor

    usable = not isinstance(estimator, type) and all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    )
    is_other_kind = is_classifier if kind == "regressor" else is_regressor
    if not usable or (hasattr(estimator, "__sklearn_tags__") and is_other_kind(estimator)):
        raise ValueError(
            f"{kind} must be an instance of a scikit-learn {kind}, or None for an SVM; "
            f"got {estimator!r}."
        )
