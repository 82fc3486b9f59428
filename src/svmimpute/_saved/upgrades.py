"""Rewrite the tree of an earlier version into the newest, before anything is built from it."""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]


def upgrade(node: Any, version: int) -> Any:
    for step in _STEPS[version - 1 :]:
        node = _rewrite(node, step)
    return node


def _rewrite(node: Any, step: Callable[[str, Fields], None]) -> Any:
    if isinstance(node, list):
        return [_rewrite(item, step) for item in node]
    if isinstance(node, dict):
        node = {key: _rewrite(part, step) for key, part in node.items()}
        if node.keys() == {"type", "fields"}:
            step(node["type"], node["fields"])
    return node


_NO_ITEMS: Fields = {"tuple": []}
_UNSCALED = {
    **dict.fromkeys(("amounts", "straight", "noise")),
    **{"top": {"float": "inf"}, "power": 0.0, "unit": 1.0, "slope": 1.0, "offset": 0.0},
}
# For each record, its new fields, with the values that leave a model's fills as they were.
_ADDED_IN_2: dict[str, Fields] = {
    "imputer": {
        "rulebook": {
            "type": "rulebook",
            "fields": {"rules": {"tuple": []}, "domains": {"dict": []}},
        }
    },
    "schema": {"groups": {"tuple": []}, "time": None},
    "table_model": {"usable_by": None},
    "column_report": {
        "looks_like_groups": False,
        "looks_like_time": False,
        **dict.fromkeys(("missing_codes", "far_rows", "never_with", "excerpts"), _NO_ITEMS),
        "inputs": None,
    },
    "choice": {"inputs": None},
    "summary": {
        "rules": {"tuple": []},
        "procedure": {
            "type": "procedure",
            "fields": {"version": "0.1.0", "seed": None, "learners": "a support vector machine"}
            | {"weighted": False}
            | {name: {"tuple": []} for name in ("groups", "time", "shifts")},
        },
    },
    "column": {"constant": None},
    "coding": {"ordered": False, "clock": False},
    "number_encoding": dict.fromkeys(("credible", "logs", "ceiling", "night", "calendar", "grid")),
    "svm": {"scale": {"type": "scale", "fields": _UNSCALED}},
    "machines": {"cuts": _NO_ITEMS},
    "column_model": {"tally": None, "follow_ups": {"tuple": []}},
}
_DROPPED_IN_2 = {"column": "stand_in", "rule": "rows", "summary": "m", "column_report": "trace"}


def _from_1(record: str, fields: Fields) -> None:
    fields.update(_ADDED_IN_2.get(record, {}))
    if record in _DROPPED_IN_2:
        del fields[_DROPPED_IN_2[record]]
    if record == "metric":
        fields["input_scales"] = fields.pop("doubts")
    if record == "svm":
        parts = {"partition": fields.pop("partition"), "batches": fields["machines"]}
        fields["machines"] = {"type": "local_machines", "fields": parts}


_STEPS = [_from_1]
