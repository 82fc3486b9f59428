"""The `svmimpute` command. Data goes to standard output, and messages to standard error."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .arguments import UsageError, parse, with_flags

BAD_DATA = 1
BAD_USAGE = 2
SYSTEM_FAILURE = 3
BUG = 4
_SIGNALLED = 128
_BROKEN_PIPE = _SIGNALLED + 13


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    if sys.stderr is None:  # it is closed, and `print` would take standard output for it
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    # Arrow's own allocator reserves a gigabyte, and keeps what it frees from the models.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        with _stopping_cleanly(), warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_: _tell("warning", str(message))
            arguments = parse(sys.argv[1:] if argv is None else argv)
            # Imported late, so that help and mistyped flags do not wait for NumPy.
            from .commands import run

            run(arguments)
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        _tell("interrupted", "nothing more was written.")
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception as error:
        if os.environ.get("SVMIMPUTE_DEBUG"):
            raise
        code, message = _explain(error)
        _tell("error", message)
        return code
    return 0


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, UsageError):
        return BAD_USAGE, str(error)
    if isinstance(error, MemoryError):
        return SYSTEM_FAILURE, (
            "Out of memory. fill and fit need less with a smaller --sample-rows."
        )
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return SYSTEM_FAILURE, f"{where}{error.strerror or error}."
    if isinstance(error, ImportError):
        return SYSTEM_FAILURE, str(error)
    if isinstance(error, ValueError):
        return BAD_DATA, str(error)
    return BUG, (
        f"{type(error).__name__}: {error}. This is a fault in svmimpute; please report it, with "
        "what the command prints when SVMIMPUTE_DEBUG=1 is set."
    )


def _tell(kind: str, message: str) -> None:
    print(f"svmimpute: {kind}: {with_flags(message)}", file=sys.stderr)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Let `kill` or a lost terminal unwind the stack as Ctrl-C does, so that no draft is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous = {
        number: signal.signal(number, lambda number, _: sys.exit(_SIGNALLED + number))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
