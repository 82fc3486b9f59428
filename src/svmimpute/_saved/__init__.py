"""The saved format, which docs/saved-format.md describes.

`records` says what is saved, `tree` turns that into JSON and arrays, and `archive` is the file.
`upgrades` brings the tree of an earlier version up to date.
"""

from .archive import read, write
from .records import VERSION, Saved

__all__ = ["VERSION", "Saved", "read", "write"]
