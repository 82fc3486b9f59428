"""What was done to a table, and how far to trust it.

`summary` boils a fill down to the `facts` that a `Report` holds. `wording` puts them in sentences
and tables, which `page` shows as HTML with charts from `svg`; `plots` draws with matplotlib.
"""

from .facts import Chains, ColumnReport, Distribution, Pattern
from .report import Report
from .summary import describe

REPORT_TYPES = (Report, ColumnReport, Distribution, Pattern, Chains)

__all__ = ["REPORT_TYPES", "Chains", "Report", "describe"]
