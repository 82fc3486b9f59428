import io
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

from svmimpute._runtime import progress as _progress


class Screen(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.isatty = lambda: is_terminal
        self.shows_half = threading.Event()

    def write(self, text):
        if "Filling:  50%" in text:
            self.shows_half.set()
        return super().write(text)


def watch(monkeypatch, is_terminal, in_notebook):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", Screen(is_terminal))
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    return sys.stderr


@pytest.mark.parametrize(
    ("is_terminal", "in_notebook", "enabled"),
    [(True, False, None), (False, True, None), (False, False, True)],
)
def test_a_bar_is_drawn_where_someone_watches(monkeypatch, is_terminal, in_notebook, enabled):
    screen = watch(monkeypatch, is_terminal, in_notebook)
    with _progress.showing("Filling", enabled) as progress:
        progress.add(2)
        progress.step()
        assert screen.shows_half.wait(30)


@pytest.mark.parametrize(("is_terminal", "enabled"), [(False, None), (True, False)])
def test_nothing_is_drawn_in_a_pipe_or_when_turned_off(monkeypatch, is_terminal, enabled):
    screen = watch(monkeypatch, is_terminal, in_notebook=False)
    with _progress.showing("Filling", enabled) as progress:
        progress.add(1)
        progress.step()
    assert screen.getvalue() == ""


def test_steps_from_many_threads_are_all_counted():
    progress = _progress.Progress()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (progress.add(2), progress.step()), range(500)))
    assert (progress.done, progress.total) == (500, 1000)
