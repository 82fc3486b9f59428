"""Combine the analyses that the user makes of the completed tables.

`analyses` checks their estimates, which `fits` reads from fitted models and `terms` finds by name.
`pooling` applies Rubin's rules to each, and `joint_tests` tests several at once.
"""

from .joint_tests import WaldTest, pool_likelihood_ratios, pool_statistics
from .pooling import Pooled, pool

__all__ = ["Pooled", "WaldTest", "pool", "pool_likelihood_ratios", "pool_statistics"]
