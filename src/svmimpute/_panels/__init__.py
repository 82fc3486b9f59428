"""Tables with groups or time: panels, series and clusters.

`placing` finds rows their missing keys, and `layout` sorts them. For best guesses, `constants` are
copied; every other column is smoothed about its `course` (`covariance`, `smoother`), corrected by
what its inputs and `companions` show (`series`), and handed with its `features` to the ordinary
column model (`finish`). All of it is learnt on cells hidden in `runs` (`training`), and `memory`
keeps rows for later batches, whose `new_levels` are handed on. Draws use `gaps`, and rules `ties`.
"""

from .fitting import Model, fit_and_fill
from .interpolation import INTERPOLATION, SIMPLE_FILLS, simple_methods
from .model import PanelModel
from .new_levels import hand_on_new_levels
from .runs import hide
from .ties import Ties

__all__ = [
    "INTERPOLATION",
    "SIMPLE_FILLS",
    "Model",
    "PanelModel",
    "Ties",
    "fit_and_fill",
    "hand_on_new_levels",
    "hide",
    "simple_methods",
]
