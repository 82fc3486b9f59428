"""Read a file with pyreadstat in a process of its own, since a damaged one can crash the library.

This module is that process's script too, so it imports nothing of the package.
"""

import io
import pickle
import subprocess
import sys
import warnings
from typing import Any

import pyreadstat


def parse(format: str, content: bytes, options: dict[str, Any]) -> Any:
    """What the library returns, with its warnings and errors. A crash is an error too."""
    request = pickle.dumps((format, content, options))
    child = subprocess.run([sys.executable, "-P", __file__], input=request, capture_output=True)
    if child.returncode == 1:  # Python's own failure, which the file did not cause
        raise OSError(f"pyreadstat did not start: {child.stderr.decode(errors='replace').strip()}")
    if child.returncode == -9:  # killed, as the system does when memory runs out
        raise MemoryError
    if child.returncode:
        raise pyreadstat.ReadstatError("pyreadstat crashed on it")
    result, messages = pickle.loads(child.stdout)
    for message in messages:
        warnings.warn(message, stacklevel=1)
    if isinstance(result, Exception):
        raise result
    return result


def _answer() -> None:
    format, content, options = pickle.load(sys.stdin.buffer)
    with warnings.catch_warnings(record=True) as caught:
        try:
            result = getattr(pyreadstat, f"read_{format}")(io.BytesIO(content), **options)
        except Exception as error:
            result = error
    pickle.dump((result, [warning.message for warning in caught]), sys.stdout.buffer)


if __name__ == "__main__":
    _answer()
