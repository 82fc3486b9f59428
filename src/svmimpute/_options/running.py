"""How a call runs. Nothing here changes its result."""

from dataclasses import dataclass

from .declaration import Options, option


@dataclass(frozen=True)
class Running(Options):
    n_jobs: int | None = option(
        None, "int, optional", "Threads; all usable cores by default. It never changes the result."
    )
    progress: bool | None = option(
        None, "bool, optional", "Show a progress bar; by default only in a terminal or a notebook."
    )
