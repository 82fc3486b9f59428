"""Progress of long work: a bar in a terminal or a notebook, and nothing in a pipe."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0
_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}]"
_LAYOUT_WITHOUT_STEPS = "{desc} [{elapsed}]"


class Progress:
    """Counts steps, from any thread. `Progress()` counts and shows nothing."""

    def __init__(self) -> None:
        self.total = 0
        self.done = 0
        self._lock = threading.Lock()

    def add(self, n: int) -> None:
        """Announce `n` more steps."""
        with self._lock:
            self.total += n

    def step(self, n: int = 1) -> None:
        """Record that steps are done."""
        with self._lock:
            self.done += n


@contextmanager
def showing(description: str, enabled: bool | None = None) -> Iterator[Progress]:
    """Show a bar on standard error once the block has run for a second.

    With `enabled=None` it is shown only in a terminal or a notebook.
    """
    progress = Progress()
    if not (_is_watched() if enabled is None else enabled):
        yield progress
        return
    # Drawn by the clock, so that the elapsed time moves on during one long step.
    bar = _new_bar(description)
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=(bar, progress, finished), daemon=True)
    painter.start()
    try:
        yield progress
    finally:
        finished.set()
        painter.join()
        bar.close()


def _is_watched() -> bool:
    in_notebook = "ipykernel" in sys.modules
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


def _new_bar(description: str) -> Any:
    with warnings.catch_warnings():
        # Without ipywidgets tqdm warns and draws a text bar, which serves as well.
        warnings.simplefilter("ignore")
        from tqdm.auto import tqdm

    return tqdm(
        desc=description, total=1, delay=_QUIET_SECONDS, miniters=0, leave=False, bar_format=_LAYOUT
    )


def _paint(bar: Any, progress: Progress, finished: threading.Event) -> None:
    while not finished.wait(0.2):
        bar.bar_format = _LAYOUT if progress.total else _LAYOUT_WITHOUT_STEPS
        bar.total = max(progress.total, progress.done, 1)
        bar.update(progress.done - bar.n)
