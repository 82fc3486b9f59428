"""`pooling` combines the `analyses` that the user makes of the completed tables."""

from .pooling import Pooled, WaldTest, pool

__all__ = ["Pooled", "WaldTest", "pool"]
