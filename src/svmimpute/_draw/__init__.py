"""Chains that draw completed tables, for multiple imputation.

`chains` sweeps over the `targets`, each with its `tuning`. A column's turn is a `step`, which
predicts by a trend and a `curve`, and takes its noise from `donors`. `ruled` and `settling`
make them keep a table's rules.
"""

from .chains import SWEEPS, run_chains
from .convergence import r_hat
from .ruled import draw_holes

__all__ = ["SWEEPS", "draw_holes", "r_hat", "run_chains"]
