"""What this installation runs on."""

import platform

import numpy as np

from svmcore import _native
from svmcore._threads import usable_cores


def show_config() -> None:
    """Print the instruction set, the default number of threads, and how svmcore was built.

    The environment variable ``SVMCORE_ISA`` (``baseline``, ``avx2`` or ``avx512``) caps the
    instruction set at import.

    Examples
    --------
    >>> import svmcore
    >>> svmcore.show_config()  # doctest: +ELLIPSIS
    instruction set: ...
    """
    available = ", ".join(_native.instruction_sets())
    print(f"instruction set: {_native.instruction_set()} (this CPU runs {available})")
    print(f"threads: {usable_cores()}")
    print(f"build: {_native.build()}")
    print(f"running on: {platform.platform()}, Python {platform.python_version()}, ", end="")
    print(f"NumPy {np.__version__}")
