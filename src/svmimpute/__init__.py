"""Fill the holes in tables with support vector machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._api.draw import Draws, draw
    from ._api.evaluate import evaluate
    from ._api.impute import impute
    from ._api.imputer import SVMImputer, load
    from ._evaluation import Evaluation
    from ._pooling import Pooled, WaldTest, pool, pool_likelihood_ratios, pool_statistics
    from ._report import Report

__all__ = [
    "Draws",
    "Evaluation",
    "Pooled",
    "Report",
    "SVMImputer",
    "WaldTest",
    "draw",
    "evaluate",
    "impute",
    "load",
    "pool",
    "pool_likelihood_ratios",
    "pool_statistics",
]

# Names load on first use: importing scikit-learn takes a second, which `--help` should not pay.
_HOMES = {
    "Draws": "_api.draw",
    "Evaluation": "_evaluation",
    "Pooled": "_pooling",
    "Report": "_report",
    "SVMImputer": "_api.imputer",
    "WaldTest": "_pooling",
    "draw": "_api.draw",
    "evaluate": "_api.evaluate",
    "impute": "_api.impute",
    "load": "_api.imputer",
    "pool": "_pooling",
    "pool_likelihood_ratios": "_pooling",
    "pool_statistics": "_pooling",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
