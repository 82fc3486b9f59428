"""The public surface is the one listed in public_names.txt.

A line there is a promise: a release may add lines, and may add to a signature so that every
earlier call still works, but takes nothing away. Run this file with Python to print the list.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd

import svmcore
import svmimpute
from svmcore._solution import CacheStats
from svmimpute._cli.arguments import _build_parser
from svmimpute._evaluation.scores import Score
from svmimpute._report.facts import ColumnReport, Trace
from svmimpute._report.patterns import PatternTable

# Users meet these as results, and never import them.
RESULTS = (CacheStats, ColumnReport, PatternTable, Score, Trace)
SVMS = ("SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM")
CONSTRUCTED = {*SVMS, "SVMImputer", "Kernel", "KernelMatrix", "DecisionFunction"}


def call(name, function):
    signature = inspect.signature(function)
    kept = [p for p in signature.parameters.values() if p.name not in ("self", "cls")]
    return f"{name}{inspect.Signature([p.replace(annotation=p.empty) for p in kept])}"


def instances():
    """An object of each class that gets attributes as it is made or fitted."""
    X, y = np.arange(24.0).reshape(12, 2), np.arange(12) % 2
    holed = pd.DataFrame(np.where(X == 5, np.nan, X), columns=["a", "b"])
    made = [getattr(svmcore, name)().fit(X, y) for name in SVMS]
    made += [svmcore.KernelMatrix(X, svmcore.Kernel("linear"))]
    made += [svmimpute.SVMImputer().fit(holed), svmimpute.draw(holed, 2)]
    return {type(instance): instance for instance in made}


def members(name, kind, instance=None):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("svm")]
    names = {member for base in ours for member in vars(base)}
    if instance is not None:  # the arguments are attributes too, but the signature has them
        names |= vars(instance).keys() - inspect.signature(kind).parameters.keys()
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    for member in sorted(names):
        if not re.fullmatch(r"_.*|set_\w+_request", member):  # scikit-learn adds the latter
            value = getattr(kind, member, None)
            yield call(f"{name}.{member}", value) if callable(value) else f"{name}.{member}"


def surface():
    made = instances()
    for package in (svmcore, svmimpute):
        for name in package.__all__:
            value, full = getattr(package, name), f"{package.__name__}.{name}"
            yield call(full, value) if name in CONSTRUCTED or inspect.isfunction(value) else full
            if inspect.isclass(value):
                yield from members(full, value, made.get(value))
    for kind in RESULTS:
        yield from members(kind.__name__, kind)
    for name, command in _build_parser()._subparsers._group_actions[0].choices.items():
        flags = sorted(flag for action in command._actions for flag in action.option_strings)
        yield f"svmimpute {name} {' '.join(flags)}"
    declarations = (Path(svmcore.__file__).parent / "api.pxd").read_text("utf-8")
    for block in re.split(r"\n(?=c\w*def )", re.sub("#.*", "", declarations))[1:]:
        yield " ".join(block.split())


def test_the_public_surface_is_the_one_that_was_promised():
    promised = Path(__file__).with_name("public_names.txt").read_text("utf-8").splitlines()
    assert list(surface()) == promised


if __name__ == "__main__":
    print("\n".join(surface()))
