from collections.abc import Callable

from svmcore._checks import Floats, Indices
from svmcore._problem import Problem
from svmcore._tiling import TileForm

def build() -> str: ...
def instruction_set() -> str: ...
def instruction_sets() -> tuple[str, ...]: ...
def use_instruction_set(name: str) -> None: ...

class Team:
    def __init__(self, size: int, check_cancel: Callable[[], None] | None) -> None: ...

class RowCache:
    hits: int
    misses: int
    evictions: int
    def __init__(self, n_rows: int, budget: float) -> None: ...

class Points:
    def __init__(self, X: Floats, where: Indices | None, form: TileForm) -> None: ...
    def squared_norms(self) -> Floats: ...

class Source:
    can_shrink: bool

class TileSource(Source):
    def __init__(self, points: Points, cache: RowCache | None, team: Team) -> None: ...

class BlockSource(Source):
    def __init__(
        self,
        block: Callable[[Indices, Indices | None], Floats],
        n_rows: int,
        cache: RowCache | None,
        team: Team,
    ) -> None: ...

class Smo:
    n_steps: int
    def __init__(
        self,
        source: Source,
        problem: Problem,
        diagonal: Floats,
        sensitivity: Floats,
        coef: Floats,
        residual: Floats,
        set_size: int,
    ) -> None: ...
    def run(self, tol: float, max_steps: int, float32: bool) -> str: ...

class OneVsOne(Smo):
    def assign(self, machines: object, numbers: Indices, results: object) -> None: ...

class Expansion:
    def __init__(
        self, vectors: Points, coef: Floats, outputs: Indices | None, n_outputs: int, float32: bool
    ) -> None: ...
    def at(self, queries: Points, n_threads: int) -> Floats: ...
