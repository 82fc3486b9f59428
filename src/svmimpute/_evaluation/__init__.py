"""Score several methods' fills of hidden cells against the truth."""

from .evaluation import Evaluation

__all__ = ["Evaluation"]
