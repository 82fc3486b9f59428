"""The survey controls: what the user says about a table's columns."""

from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from typing import Any

from .declaration import GUESSING, Flag, Options, option

MOST_MODELLED = 100  # a model of every column costs time and space with the square of their number


@dataclass(frozen=True, eq=False)
class Controls(Options):
    """The controls as the user gave them. `_table.request` checks them against a table."""

    columns: Any = option(
        None,
        "list of names, optional",
        "The columns to fill; all by default. An array's columns are named by position.",
        flag=Flag("fill only these", "A,B"),
    )
    inputs: Any = option(
        None,
        "list of names, or dict, optional",
        "The columns to learn from: for every target, or as ``{target: [names]}``.",
        flag=Flag("predict from only these, for every column or for one", "[COL=]A,B"),
    )
    categorical: Any = option(
        None,
        "list of names, optional",
        "Numeric columns that hold category codes, and text that only looks like an identifier.",
        flag=Flag("these hold category codes, not quantities", "A,B"),
    )
    missing_values: Any = option(
        None,
        "code, list of codes, or dict, optional",
        "Values that mark a hole: in every column, or as ``{name: codes}``.",
        flag=Flag("one more way to mark a hole, such as income=-99", "[COL=]CODE"),
    )
    weights: Any = option(
        None,
        "name or array, optional",
        "Row weights. Their scale does not matter.",
        flag=Flag("the column of row weights", "COL", repeats=False),
    )
    groups: Any = option(
        None,
        "name or list of names, optional",
        "The column that says which person, sensor or cluster a row belongs to; or several, from "
        "the outermost in, such as school and then class.",
        flag=Flag("rows belong to these groups, the outermost first", "A,B"),
    )
    time: Any = option(
        None,
        "name, optional",
        "The column of numbers or dates that orders each group's rows, or the whole table's.",
        flag=Flag("the column of times or dates", "COL", repeats=False),
    )
    bounds: Any = option(
        None,
        "dict, optional",
        "``{name: (low, high)}``, with None for an open end. Fills stay between the two.",
        flag=Flag("keep fills in a range; an end may be left out", "COL=LOW:HIGH"),
    )
    not_applicable: Any = option(
        None,
        "dict, optional",
        "Cells that have no true value and are left as they are: ``{name: codes}``, "
        "``{name: {other_column: values}}`` or ``{name: boolean_mask}``.",
        flag=Flag("cells with this code stay, and are not holes", "COL=CODE"),
    )
    rules: Any = option(
        None,
        "list of str, optional",
        'What every filled row must keep, such as ``"turnover + other == total"``, '
        '``"left >= admitted"`` or ``"if age < 16: married == \'no\'"``.',
        flag=Flag("filled rows keep this, such as 'a + b == total'", "RULE", "--rule"),
    )
    derived: Any = option(
        None,
        "dict, optional",
        'Columns that follow from others, such as ``{"bmi": "weight / (height / 100) ** 2"}``.',
        flag=Flag("this column follows from others", "COL=FORMULA"),
    )
    find_rules: bool = option(
        True,
        "bool",
        "Also keep the sums, products, orders and fixed values that every observed row keeps.",
        flag=Flag("do not look for rules that the observed rows keep", name="--no-find-rules"),
    )
    delta: Any = option(
        None,
        "dict, optional",
        "Shifts for values missing not at random: ``{name: size}`` is added to a column's draws, "
        "and ``{name: {level: size}}`` to a level's log odds. A size may be given for each row.",
        ("draw",),
        Flag("shift a column's draws, or the log odds of a level", "COL=[LEVEL:]SIZE"),
    )
    add_indicator: bool = option(
        False,
        "bool",
        "Append a column ``missingindicator_<name>`` that marks each filled column's fills.",
        (*GUESSING, "draw"),
        Flag("add 0/1 columns that mark the fills"),
    )
    skip_complete: bool | None = option(
        None,
        "bool, optional",
        "Fit no model for a column without holes, which saves time; a later hole there gets a "
        f"linear guess, with a warning. By default True only past {MOST_MODELLED} columns.",
        ("SVMImputer",),
        Flag("fit no model for a column without holes"),
    )

    @property
    def rule_texts(self) -> tuple[Any, ...]:
        given = () if self.rules is None else self.rules
        if not isinstance(given, Collection) or isinstance(given, str | bytes | Mapping):
            return (given,)
        return tuple(sorted(given, key=str) if isinstance(given, Set) else given)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.skip_complete not in (None, True, False):
            raise ValueError(
                f"skip_complete= must be True, False or None, not {self.skip_complete!r}."
            )
        examples = {
            "bounds": "(0, 120)",
            "not_applicable": "-1",
            "derived": "'year - born'",
            "delta": "-5",
        }
        for control, example in examples.items():
            value = getattr(self, control)
            if value is not None and not isinstance(value, Mapping):
                raise ValueError(
                    f"{control}= must be a dict by column, such as {{'age': {example}}}, "
                    f"not {type(value).__name__}."
                )
        for control, texts, example in (
            ("rules", self.rule_texts, "['a + b == total']"),
            ("derived", (self.derived or {}).values(), "{'age': 'year - born'}"),
        ):
            for text in texts:
                if not isinstance(text, str):
                    raise ValueError(f"{control}= takes text, such as {example}, not {text!r}.")
