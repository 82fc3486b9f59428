"""The records of a saved file: their fields, and the class that holds each in memory.

A file names only records and fields, as they are listed here and in docs/saved-format.md. Classes
and their attributes may move and be renamed.
"""

from dataclasses import dataclass
from typing import Any

from svmcore import Kernel

from .._guess import Choice, TableModel
from .._guess.column import ColumnModel
from .._inputs.background import Background
from .._inputs.calendar import Calendar, Night
from .._inputs.encoding import Encoder, LevelEncoding, NumberEncoding
from .._inputs.factors import Factors
from .._inputs.gaussian import Gaussian
from .._inputs.grids import Grid
from .._inputs.logs import Logs
from .._inputs.lookups import Lookup
from .._inputs.strategies import Inputs
from .._models.amounts import Amounts
from .._models.grades import GradeModel, Grades
from .._models.linear import Linear
from .._models.local import LocalMachines
from .._models.machines import Machines
from .._models.metric import Metric
from .._models.partition import Partition
from .._models.scale import Scale
from .._models.straight import Straight
from .._models.svm import SVMModel
from .._models.tally import Tally
from .._models.trend import Trend
from .._models.vote import VoteModel, Voters
from .._models.zeros import Parts, TwoPartModel
from .._panels import Model
from .._panels.covariance import Covariance
from .._panels.finish import Finish
from .._panels.memory import Memory
from .._panels.model import PanelModel
from .._panels.scales import Bend, Indicators
from .._panels.series import Clock, Series
from .._report.facts import (
    ColumnReport,
    Distribution,
    Excerpt,
    Pattern,
    Procedure,
    RuleReport,
    Summary,
)
from .._rules import Rulebook, atoms
from .._rules.domains import Domain
from .._table import Coding, Column, Rule, Schema

VERSION = 2


@dataclass(frozen=True, eq=False)
class Saved:
    """All that a fitted imputer holds."""

    parameters: dict[str, Any]
    schema: Schema
    model: Model | None
    summary: Summary
    habits: dict[str, Any]
    """How the command read the training file, so that it reads later files alike."""
    rulebook: Rulebook


class Record:
    """`fields` are separated by spaces; `held_as` gives the attribute of one with another name."""

    def __init__(self, holder: type, fields: str, **held_as: str) -> None:
        self.holder = holder
        self.attributes = {field: held_as.get(field, field) for field in fields.split()}

    def take(self, held: Any) -> dict[str, Any]:
        return {field: getattr(held, attribute) for field, attribute in self.attributes.items()}

    def build(self, fields: dict[str, Any]) -> Any:
        if fields.keys() != self.attributes.keys():
            raise ValueError(f"the record has the fields {sorted(fields)}")
        return self.holder(**{self.attributes[field]: value for field, value in fields.items()})


# The only classes that loading can build. They hold data; no name in a file is ever imported.
RECORDS = {
    "imputer": Record(Saved, "parameters schema model summary habits rulebook"),
    "schema": Record(Schema, "columns named groups time"),
    "column": Record(Column, "name role rule holes wanted coding flagged constant"),
    "rule": Record(Rule, "missing not_applicable conditions"),
    "coding": Record(Coding, "name kind levels origin unit low high ordered clock"),
    "table_model": Record(TableModel, "encoder background usable usable_by sweeps choices"),
    "choice": Record(Choice, "strategy errors error dropped note inputs"),
    "encoder": Record(Encoder, "encodings edges"),
    "number_encoding": Record(
        NumberEncoding,
        "unit mean spread fences limits knots scores credible logs ceiling night calendar grid",
    ),
    "logs": Record(Logs, "zero knee mean spread"),
    "night": Record(Night, "start midnight day"),
    "calendar": Record(Calendar, "day epoch parts"),
    "grid": Record(Grid, "starts width"),
    "level_encoding": Record(LevelEncoding, "common rows"),
    "background": Record(Background, "single mixture mixed trust"),
    "gaussian": Record(Gaussian, "shares means covariances"),
    "factors": Record(Factors, "means loadings noise"),
    "column_model": Record(ColumnModel, "inputs predictor specialists tally follow_ups"),
    "inputs": Record(Inputs, "columns dims stand_in"),
    "tally": Record(Tally, "column keys levels shares"),
    "svm": Record(SVMModel, "trend metric machines classes scale"),
    "scale": Record(Scale, "top amounts power straight noise unit slope offset"),
    "amounts": Record(Amounts, "logs span reach growth factor"),
    "straight": Record(Straight, "encodings linear share leeway"),
    "two_parts": Record(TwoPartModel, "whether how_much parts"),
    "parts": Record(Parts, "zero encoding share odds blend factor"),
    "graded": Record(GradeModel, "svm grades"),
    "grades": Record(Grades, "levels places noise"),
    "trend": Record(Trend, "lookups linear"),
    "lookup": Record(Lookup, "column keys effects"),
    "linear": Record(Linear, "centre slopes offsets"),
    "metric": Record(Metric, "centre transform input_scales"),
    "local_machines": Record(LocalMachines, "partition batches"),
    "partition": Record(Partition, "axes thresholds"),
    "machines": Record(Machines, "kernel vectors cuts coef solved intercepts"),
    "kernel": Record(Kernel, "name gamma degree coef0 imq_c"),
    "vote": Record(VoteModel, "metric partition voters"),
    "voters": Record(Voters, "points weights levels starts"),
    "panel_model": Record(
        PanelModel,
        "rowwise shares constants collapsed blanks nights clock series finishes choices memory",
    ),
    "clock": Record(Clock, "centre spread"),
    "series": Record(
        Series,
        "scale covariance inputs apart periods across between pooled slopes limits knows_cold",
    ),
    "bend": Record(Bend, "unit logs"),
    "indicators": Record(Indicators, "levels shares other"),
    "covariance": Record(Covariance, "tiers variances reaches smooth noise"),
    "finish": Record(Finish, "fill share model limits"),
    "memory": Record(Memory, "values groups time distinct"),
    "rulebook": Record(Rulebook, "rules domains"),
    "row_rule": Record(atoms.Rule, "text clauses source subject support evidence"),
    "comparison": Record(atoms.Comparison, "columns weights relation bound tolerance precision"),
    "formula": Record(atoms.Formula, "columns tree tolerance precision"),
    "membership": Record(atoms.Membership, "columns values inside"),
    "dependency": Record(atoms.Dependency, "columns keys images grid"),
    "domain": Record(
        Domain, "category whole grid precision low high least most signed mean spread values"
    ),
    "rule_report": Record(RuleReport, "text source support evidence deduced moved broken rows"),
    "summary": Record(Summary, "n_rows columns pattern procedure rules"),
    "procedure": Record(Procedure, "version seed learners weighted groups time shifts"),
    "column_report": Record(
        ColumnReport,
        "name kind holes not_applicable unseen skipped strategy metric error errors dropped note "
        "looks_like_codes looks_like_numbers looks_like_groups looks_like_time "
        "missing_codes far_rows never_with distribution excerpts inputs",
        distribution="_distribution",
        excerpts="_excerpts",
    ),
    "excerpt": Record(Excerpt, "unit places heights filled ends ticks labels"),
    "distribution": Record(Distribution, "observed filled labels ticks"),
    "pattern": Record(Pattern, "names shares combinations"),
}
