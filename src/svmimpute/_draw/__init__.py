"""Chains that draw completed tables, for multiple imputation.

`chains` sweeps over the `targets`, each with its `tuning`. A column's turn is a `step`, which
predicts by a trend and a `curve`, and takes its noise from `donors`.
"""

from .chains import SWEEPS, run_chains
from .convergence import r_hat

__all__ = ["SWEEPS", "r_hat", "run_chains"]
