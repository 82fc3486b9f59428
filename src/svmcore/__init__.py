"""Support vector machines on a vectorised, threaded SMO solver.

`SVC`, `SVR`, `NuSVC`, `NuSVR` and `OneClassSVM` stand in for scikit-learn's. Under them, `solve`
takes a `Problem` on a `KernelMatrix` and returns a `Solution`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from svmcore._config import show_config
from svmcore._function import DecisionFunction
from svmcore._kernels import Kernel
from svmcore._matrix import KernelMatrix
from svmcore._problem import Problem
from svmcore._solution import Solution
from svmcore._solve import solve

if TYPE_CHECKING:
    from svmcore._estimators.one_class import OneClassSVM
    from svmcore._estimators.onnx import register_onnx_converters
    from svmcore._estimators.svc import SVC, NuSVC
    from svmcore._estimators.svr import SVR, NuSVR
    from svmcore._mercer import MercerCheck, check_mercer

__all__ = [
    "SVC",
    "SVR",
    "DecisionFunction",
    "Kernel",
    "KernelMatrix",
    "MercerCheck",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Problem",
    "Solution",
    "check_mercer",
    "register_onnx_converters",
    "show_config",
    "solve",
]

# scikit-learn takes a second to import, and `solve` does not need it.
_LAZY = {
    "SVC": "_estimators.svc",
    "SVR": "_estimators.svr",
    "NuSVC": "_estimators.svc",
    "NuSVR": "_estimators.svr",
    "OneClassSVM": "_estimators.one_class",
    "register_onnx_converters": "_estimators.onnx",
    "MercerCheck": "_mercer",
    "check_mercer": "_mercer",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'svmcore' has no attribute {name!r}")
    return getattr(importlib.import_module(f"svmcore.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
