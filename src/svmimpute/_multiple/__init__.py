"""Multiple imputation: chains that draw completed tables, and the pooling of their analyses.

`draws` is the entry. `chains` sweeps over the `targets`, each with its `tuning`. A column's turn is
a `step`, which predicts by a trend and a `curve`, and takes its noise from `donors`.
`pooling` combines the `analyses` that the user makes of the completed tables.
"""

from .draws import Draws, draw
from .pooling import Pooled, WaldTest, pool

__all__ = ["Draws", "Pooled", "WaldTest", "draw", "pool"]
