"""The coded table, which is all that the models see of the caller's."""

from .table import CodedTable, Plan

__all__ = ["CodedTable", "Plan"]
