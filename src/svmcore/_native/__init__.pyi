from collections.abc import Callable

from svmcore._checks import Floats, Indices, PointArray
from svmcore._forms import TileForm
from svmcore._problem import Loss, Problem

def build() -> str: ...
def instruction_set() -> str: ...
def instruction_sets() -> tuple[str, ...]: ...
def use_instruction_set(name: str) -> None: ...
def all_finite(values: Floats) -> bool: ...
def squared_distances(X: Floats, centre: Floats) -> Floats: ...
def find_range(values: Floats) -> tuple[float, float, float, int]: ...
def find_box(loss: Loss) -> tuple[Floats, Floats, Floats, bool]: ...
def make_feasible(problem: Problem, coef: Floats, total: float, group_total: float) -> None: ...
def conclude(problem: Problem, coef: Floats, residual: Floats) -> tuple[float, float, Floats]: ...
def score_classes(decisions: Floats, n_classes: int, break_ties: bool) -> Floats: ...
def descend_coordinates(
    points: SparsePoints,
    rows: Indices,
    problem: Problem,
    coef: Floats,
    tol: float,
    max_passes: float,
    team: Team,
) -> int: ...

class Team:
    shared_seconds: float
    def __init__(self, size: int, check_cancel: Callable[[], None] | None) -> None: ...

class RowCache:
    hits: int
    misses: int
    evictions: int
    def __init__(self, n_rows: int, width: int, budget: float) -> None: ...

class Points:
    def __init__(
        self, X: Floats, form: TileForm, staged_bytes: int = 0, team: Team | None = None
    ) -> None: ...

class SparsePoints:
    squared_norms: Floats
    def __init__(self, X: PointArray) -> None: ...

class Postings:
    def __init__(self, points: SparsePoints, form: TileForm) -> None: ...
    def block(self, queries: SparsePoints, n_threads: int) -> Floats: ...

class Source: ...

class TileSource(Source):
    def __init__(self, points: Points, width: int, cache: RowCache | None, team: Team) -> None: ...

class SparseSource(Source):
    def __init__(
        self, points: SparsePoints, form: TileForm, width: int, cache: RowCache | None, team: Team
    ) -> None: ...

class GramSource(Source):
    def __init__(self, matrix: Floats, width: int, cache: RowCache | None, team: Team) -> None: ...

class FunctionSource(Source):
    def __init__(
        self,
        block: Callable[[Indices, Indices], Floats],
        n_rows: int,
        width: int,
        cache: RowCache | None,
        team: Team,
    ) -> None: ...

class Smo:
    n_steps: int
    def __init__(
        self,
        source: Source,
        diagonal: Floats,
        sensitivity: Floats,
        set_sizes: tuple[int, int],
        shrinking: bool,
    ) -> None: ...
    def improve(
        self,
        problem: Problem,
        rows: Indices | None,
        coef: Floats,
        residual: Floats,
        tol: float,
        max_steps: int,
        float32: bool,
    ) -> tuple[str, float]: ...

class Batch(Smo):
    def train(
        self,
        targets: Floats,
        costs: Floats,
        epsilon: float | None,
        start: Floats | None,
        found: tuple[object, ...],
        tol: float,
        max_steps: int,
        float32: bool,
    ) -> list[int]: ...

class Classifiers(Smo):
    def assign(
        self,
        machines: object,
        numbers: Indices,
        results: object,
        tol: float,
        max_steps: int,
        float32: bool,
    ) -> None: ...
    def train(self) -> None: ...

class Folds(Classifiers):
    def calibrate(
        self, folds: Indices, n_folds: int, weights: Floats, held_out: Floats, sigmoids: Floats
    ) -> None: ...

class Expansion:
    def __init__(
        self,
        vectors: Points,
        coef: Floats,
        outputs: Indices | None,
        n_outputs: int,
        one_query: bool,
    ) -> None: ...
    def at(self, queries: Points, n_threads: int) -> Floats: ...

class ExpansionByOutput(Expansion): ...
class ExpansionByQuery(Expansion): ...
