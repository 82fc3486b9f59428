"""From a coded table to filled values: validation, the choice of strategy, and sweeps."""

from svmcore import Kernel

from .._inputs.background import Background
from .._inputs.encoding import Encoder, LevelCoding, NumberCoding
from .._inputs.gaussian import Gaussian
from .._inputs.lookups import Lookup
from .._inputs.strategies import Inputs
from .._models.cells import Cells
from .._models.machines import Machines
from .._models.metric import Metric
from .._models.svm import SVMModel
from .._models.trend import Linear, Trend
from .._models.vote import VoteModel, Voters
from .choice import Choice
from .column import ColumnModel
from .table import TableModel, fit, fit_and_fill

__all__ = ["MODEL_TYPES", "Choice", "TableModel", "fit", "fit_and_fill"]

# Every dataclass in a TableModel that holds none of the user's own code. Their names and fields
# are the saved format.
MODEL_TYPES = (
    TableModel, Choice, Encoder, NumberCoding, LevelCoding, Background, Gaussian,
    ColumnModel, Inputs, SVMModel, Trend, Lookup, Linear, Metric, Cells, Machines, Kernel,
    VoteModel, Voters,
)  # fmt: skip
