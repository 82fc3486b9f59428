"""What was done to a table, and how far to trust it.

`describing` boils a fill down to the `facts` that a `Report` holds. `wording` puts them in
sentences and tables, which `page` shows as HTML with charts from `svg`; `plots` uses matplotlib.
"""

from .describing import describe
from .facts import Summary, Trace
from .report import Report
from .rules import with_rules

__all__ = ["Report", "Summary", "Trace", "describe", "with_rules"]
