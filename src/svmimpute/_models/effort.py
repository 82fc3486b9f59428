"""How much work each level of `effort` spends, and on what."""

from dataclasses import dataclass, replace

_GROWTH_ROWS = 8000  # from here on the final fit dwarfs the tuning, which may then grow
_SCARCE_ROWS, _AMPLE_ROWS = 400, 1000  # caution gains 0.5% up to the first, and nothing later
_MOST_GROWTH = 3.0  # more tuning rows than that choose no better
_MOST_COMPONENTS = 32  # every row pays for each, in every column
_SMALL_CELL_ROWS = 2000  # a long table's cells are dense, and lose little by being smaller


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
    specialists: int
    """The most extra models for a column, each for the rows that lack one telling input."""
    economical: bool
    """If so, only numbers with lookups get specialists; a long table gets none, and small cells."""
    scarcity: float = 0.0
    """From 0 to 1, as a table gets so short that what is learnt on it is better half believed."""

    def for_rows(self, n_rows: int) -> "Effort":
        """A longer table can afford more of what is done once, whatever its length."""
        growth = min(max(n_rows / _GROWTH_ROWS, 1.0), _MOST_GROWTH)
        saving = self.economical and growth > 1
        return replace(
            self,
            components=min(int(self.components * growth), _MOST_COMPONENTS),
            held_rows=int(self.held_rows * growth**0.5),
            tuning_rows=min(int(self.tuning_rows * growth**0.7), self.cell_rows),
            metric_rounds=self.metric_rounds + (growth >= 2),
            cell_rows=min(self.cell_rows, _SMALL_CELL_ROWS) if saving else self.cell_rows,
            specialists=0 if saving else self.specialists,
            scarcity=min(max((_AMPLE_ROWS - n_rows) / (_AMPLE_ROWS - _SCARCE_ROWS), 0.0), 1.0),
        )


EFFORTS = {
    "fast": Effort(1, 24, 400, 150, 500, 1, 3, 1000, 0.3, 0.15, 0, True),
    "balanced": Effort(12, 40, 600, 300, 800, 1, 6, 2800, 0.15, 0.08, 1, True),
    "thorough": Effort(32, 64, 1000, 1000, 1800, 2, 12, 3400, 0.05, 0.03, 3, False),
}
