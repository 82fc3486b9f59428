"""The records of a saved file, and the class that holds each in memory.

A file names only records, so classes may move and be renamed. Their fields are the format: a test
holds them to the list in docs/saved-format.md, which also says how to change them.
"""

from dataclasses import dataclass, fields
from typing import Any

from svmcore import Kernel

from .._guess import Choice, TableModel
from .._guess.column import ColumnModel
from .._inputs.background import Background
from .._inputs.encoding import Encoder, LevelEncoding, NumberEncoding
from .._inputs.gaussian import Gaussian
from .._inputs.lookups import Lookup
from .._inputs.strategies import Inputs
from .._models.linear import Linear
from .._models.machines import Machines
from .._models.metric import Metric
from .._models.partition import Partition
from .._models.svm import SVMModel
from .._models.trend import Trend
from .._models.vote import VoteModel, Voters
from .._report.facts import ColumnReport, Distribution, Pattern, Summary
from .._table import Coding, Column, Rule, Schema

VERSION = 1


@dataclass(frozen=True, eq=False)
class Saved:
    """All that a fitted imputer holds."""

    parameters: dict[str, Any]
    schema: Schema
    model: TableModel | None
    summary: Summary
    habits: dict[str, Any]
    """How the command read the training file, so that it reads later files alike."""


# The only classes that loading can build. They hold data; no name in a file is ever imported.
RECORDS: dict[str, type] = {
    "imputer": Saved,
    "schema": Schema,
    "column": Column,
    "rule": Rule,
    "coding": Coding,
    "table_model": TableModel,
    "choice": Choice,
    "encoder": Encoder,
    "number_encoding": NumberEncoding,
    "level_encoding": LevelEncoding,
    "background": Background,
    "gaussian": Gaussian,
    "column_model": ColumnModel,
    "inputs": Inputs,
    "svm": SVMModel,
    "trend": Trend,
    "lookup": Lookup,
    "linear": Linear,
    "metric": Metric,
    "partition": Partition,
    "machines": Machines,
    "kernel": Kernel,
    "vote": VoteModel,
    "voters": Voters,
    "summary": Summary,
    "column_report": ColumnReport,
    "distribution": Distribution,
    "pattern": Pattern,
}


def attributes(record: str) -> dict[str, str]:
    """For each field of a record, the attribute that holds it, which may be private."""
    return {field.name.lstrip("_"): field.name for field in fields(RECORDS[record])}
