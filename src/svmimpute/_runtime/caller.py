"""What depends on who has called us."""

import inspect
import traceback
import warnings
from collections.abc import Iterator


def warn(message: str) -> None:
    """Warn at the user's own line, however deep the call is."""
    ours = ("svmimpute", "sklearn")
    packages = (name.partition(".")[0] for name in calling_modules())
    depth = next((k for k, name in enumerate(packages, 1) if name not in ours), 1)
    warnings.warn(message, stacklevel=depth)


def calling_modules() -> Iterator[str]:
    """The modules on the stack, from that of this function's caller outwards."""
    frame = inspect.currentframe()
    frames = traceback.walk_stack(frame and frame.f_back)
    return (each.f_globals.get("__name__", "") for each, _ in frames)
