"""The compiled solver. Each module cimports only those above it in this list.

tiles, memory   the vector routines and the choice among them; raw arrays
lock            the interpreter's lock round short loops
team            threads, Ctrl-C and cancellation
cache, points   the LRU cache of kernel rows; dense points laid out for the tiles
source          kernel values as the solver asks for them, from tile_source for dense points,
                row_source for a matrix or a function, and sparse for sparse points
box             the passes over a problem's rows before and after a solve
totals          what the nu problems add
working_set     the choice of rows for a round
pairs           SMO steps inside the working set
smo             rounds, shrinking and the float64 proof
votes           from decisions to votes and probabilities
classifiers     the loop over a classifier's machines, and over their folds
batches         the loop over squared-loss problems on one matrix
coordinates     coordinate descent under the linear kernel
expansion       prediction
groups          sums by group, for `_groups`; conditioning and products are built from `_dense`
"""

from svmcore._native.batches import Batch
from svmcore._native.box import conclude, find_box, find_range, make_feasible
from svmcore._native.cache import RowCache
from svmcore._native.classifiers import Classifiers, Folds
from svmcore._native.coordinates import descend_coordinates
from svmcore._native.expansion import Expansion, ExpansionByOutput, ExpansionByQuery
from svmcore._native.points import Points, all_finite, squared_distances
from svmcore._native.row_source import FunctionSource, GramSource
from svmcore._native.smo import Smo
from svmcore._native.source import Source
from svmcore._native.sparse import Postings, SparsePoints, SparseSource
from svmcore._native.team import Team
from svmcore._native.tile_source import TileSource
from svmcore._native.tiles import build, instruction_set, instruction_sets, use_instruction_set
from svmcore._native.votes import score_classes

__all__ = [
    "Batch",
    "Classifiers",
    "Expansion",
    "ExpansionByOutput",
    "ExpansionByQuery",
    "Folds",
    "FunctionSource",
    "GramSource",
    "Points",
    "Postings",
    "RowCache",
    "Smo",
    "Source",
    "SparsePoints",
    "SparseSource",
    "Team",
    "TileSource",
    "all_finite",
    "build",
    "conclude",
    "descend_coordinates",
    "find_box",
    "find_range",
    "instruction_set",
    "instruction_sets",
    "make_feasible",
    "score_classes",
    "squared_distances",
    "use_instruction_set",
]
