"""Every keyword of the entry points, declared once with its default, its doc and its flag.

Nothing heavy is imported here, since the command's help reads it.
"""

from .controls import Controls
from .declaration import declared
from .running import Running
from .settings import Settings
from .signatures import taking_options

__all__ = ["Controls", "Running", "Settings", "declared", "taking_options"]
