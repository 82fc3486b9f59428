"""Hide observed cells, fill them by several methods, and compare each with the truth."""

from .evaluation import Evaluation
from .trial import evaluate

__all__ = ["Evaluation", "evaluate"]
