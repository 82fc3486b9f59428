"""How much work each level of `effort` spends, and on what."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    components: int
    """The most Gaussians in the mixture that stands in for holes in inputs."""
    most_inputs: int
    held_rows: int
    race_rows: int
    """The strategies are raced on so many training rows."""
    tuning_rows: int
    """The metric, C and γ are learnt on so many."""
    metric_rounds: int
    search_fits: int
    cell_rows: int
    tol: float
    """The solver's tolerance, in standard deviations of what the linear trend leaves."""
    epsilon: float
    """Half the width of the tube, in the same units."""


EFFORTS = {
    "fast": Effort(1, 24, 400, 150, 500, 1, 3, 1000, 0.3, 0.15),
    "balanced": Effort(12, 40, 600, 300, 800, 1, 6, 3000, 0.15, 0.08),
    "thorough": Effort(32, 64, 1000, 1000, 2500, 2, 12, 5000, 0.05, 0.03),
}
