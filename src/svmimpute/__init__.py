"""Fill the holes in tables with support vector machines."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._evaluation import Evaluation, evaluate
    from ._impute import impute
    from ._imputer import SVMImputer, load
    from ._multiple import Draws, Pooled, WaldTest, draw, pool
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
]

# Names load on first use: importing scikit-learn takes a second, which `--help` should not pay.
_HOMES = {
    "Draws": "_multiple",
    "Evaluation": "_evaluation",
    "Pooled": "_multiple",
    "Report": "_report",
    "SVMImputer": "_imputer",
    "WaldTest": "_multiple",
    "draw": "_multiple",
    "evaluate": "_evaluation",
    "impute": "_impute",
    "load": "_imputer",
    "pool": "_multiple",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
