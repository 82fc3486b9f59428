"""Chains that draw completed tables, for multiple imputation."""

from .chains import SWEEPS, run_chains
from .convergence import r_hat

__all__ = ["SWEEPS", "r_hat", "run_chains"]
