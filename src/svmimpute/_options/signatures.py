"""Spell the declared options out in an entry point's signature and docstring."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar, cast

from .controls import Controls
from .declaration import declared
from .running import Running
from .settings import Settings

Function = TypeVar("Function", bound=Callable[..., Any])


def taking_options(entry: str, **defaults: Any) -> Callable[[Function], Function]:
    """Put the entry's options in the place of `**options`, which then gets every one of them."""
    options = _options_of(entry)
    defaults = {name: option.default for name, option in options.items()} | defaults

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        added = [
            rest.replace(name=name, kind=rest.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
        ]
        known = {parameter.name for parameter in (*own, *added)}

        @functools.wraps(function)
        def checked(*args: Any, **given: Any) -> Any:
            for name in given.keys() - known:
                raise TypeError(f"{entry}() got an unexpected keyword argument {name!r}")
            return function(*args, **defaults | given)

        vars(checked)["__signature__"] = signature.replace(parameters=[*own, *added])
        checked.__doc__ = documenting_options(entry, function.__doc__)
        return cast(Function, checked)

    return decorate


def documenting_options(entry: str, docstring: str | None) -> str | None:
    """The docstring, with the entry's options in the place of its line `**options`."""
    parts = (
        f"{name} : {option.kind}\n{textwrap.indent(textwrap.fill(option.text, 92), '    ')}"
        for name, option in _options_of(entry).items()
    )
    return docstring and inspect.cleandoc(docstring).replace("**options", "\n".join(parts))


def _options_of(entry: str) -> dict[str, Any]:
    groups = (Settings, Controls, Running)
    return {name: option for group in groups for name, option in declared(group, entry)}
