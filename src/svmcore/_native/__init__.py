"""The compiled solver. Each module cimports only those above it in this list.

tiles, memory   the vector routines and the choice among them; raw arrays
team            threads, Ctrl-C and cancellation
cache, points   the LRU cache of kernel rows; dense points laid out for the tiles
source          kernel values as the solver asks for them; tile_source is the fast one
working_set     the choice of rows for a round
pairs           SMO steps inside the working set
smo             rounds, shrinking and the float64 proof
one_vs_one      the loop over pairs of classes
expansion       prediction
"""

from svmcore._native.cache import RowCache
from svmcore._native.expansion import Expansion
from svmcore._native.one_vs_one import OneVsOne
from svmcore._native.points import Points
from svmcore._native.smo import Smo
from svmcore._native.source import BlockSource, Source
from svmcore._native.team import Team
from svmcore._native.tile_source import TileSource
from svmcore._native.tiles import build, instruction_set, instruction_sets, use_instruction_set

__all__ = [
    "BlockSource",
    "Expansion",
    "OneVsOne",
    "Points",
    "RowCache",
    "Smo",
    "Source",
    "Team",
    "TileSource",
    "build",
    "instruction_set",
    "instruction_sets",
    "use_instruction_set",
]
