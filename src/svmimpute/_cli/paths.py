"""The files that a command names: whether they will do, and the format that a name asks for."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from .._files.streams import STANDARD_STREAM
from .arguments import UsageError, given

_FORMATS = dict.fromkeys([".csv", ".tsv", ".txt"], "csv") | dict.fromkeys(
    [".parquet", ".pq"], "parquet"
)
_UNWRITABLE = re.compile(
    r"\.(xlsx?|ods|zip|json|sav|dta|bz2|xz|zst|(parquet|pq)\.gz)$", re.IGNORECASE
)


def output_format(arguments: Namespace, input_format: str) -> str:
    """The format that `--format` or the output's name asks for, or else the input's."""
    return arguments.format or _FORMATS.get(_suffix(arguments), input_format)


def asks_for_tabs(arguments: Namespace) -> bool:
    return _suffix(arguments) == ".tsv"


def _suffix(arguments: Namespace) -> str:
    return Path(str(arguments.output).lower().removesuffix(".gz")).suffix


def check_paths(arguments: Namespace) -> None:
    """Refuse outputs that cannot be written or would replace an input, before the long work."""
    paths = given(arguments, "input", "model", "output", "report")
    if arguments.command == "fit" and arguments.output == STANDARD_STREAM:
        raise UsageError("A model cannot go to standard output. Give -o a file's name.")
    if paths.get("report") == paths.get("output") == STANDARD_STREAM:
        raise UsageError("The table and --report cannot both go to standard output. Add -o OUT.")
    if arguments.input == STANDARD_STREAM and sys.stdin.isatty():
        raise UsageError("Nothing is piped to standard input. Give a file's name in place of -.")
    if arguments.command != "fit" and _UNWRITABLE.search(paths.get("output", "")):
        raise UsageError(f"{arguments.output} is not a name for CSV, .csv.gz or Parquet.")
    if arguments.command == "evaluate" and _FORMATS.get(_suffix(arguments)) == "parquet":
        raise UsageError(f"The scores are written as text. Give {arguments.output} another name.")
    seen: dict[str, str] = {}
    for role, path in paths.items():
        if path == STANDARD_STREAM or (os.path.exists(path) and not os.path.isfile(path)):
            if os.path.isdir(path):
                raise UsageError(f"The {role} {path} is a folder. Give a file's name.")
            if role == "input":
                seen[role] = path
            continue
        if role in ("output", "report"):
            _check_writable(role, path, seen)
        seen[role] = path


def _check_writable(role: str, path: str, others: dict[str, str]) -> None:
    target = Path(path).resolve()
    for other, used in others.items():
        if _is_the_same(target, used):
            raise UsageError(f"The {role} {path} would replace the {other}. Give it another name.")
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise OSError(f"Cannot write {path}: its folder does not exist or is read-only")


def _is_the_same(target: Path, used: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if used == STANDARD_STREAM else os.stat(used)
        return os.path.samestat(target.stat(), status)
    except OSError:  # one of them is still to be written
        return target == Path(used).resolve()
