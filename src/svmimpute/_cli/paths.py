"""The files that a command names: whether they will do, and the format that a name asks for."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from .._files.formats import FORMATS, format_named, require
from .._files.streams import STANDARD_STREAM
from .._files.table_file import Output, TableFile
from .._runtime.whole_file import check_replaceable
from .arguments import UsageError, given

_UNWRITABLE = re.compile(
    r"\.(xls[bm]?|ods|zip|(nd)?jsonl?|xml|html?|orc|avro|h(df)?5|rds|rda(ta)?|pkl|db|sqlite|por"
    r"|sas7bdat|xpt|bz2|xz|zst)(\.gz)?$",
    re.IGNORECASE,
)


def output_for(arguments: Namespace, file: TableFile) -> Output:
    """What `--format` or the output's name asks for, or else what the input is."""
    format = arguments.format or format_named(arguments.output) or file.format
    title = FORMATS[format].title
    if not FORMATS[format].suffixes:
        raise UsageError(f"{title} files are only read. Give -o a name such as out.dta or out.csv.")
    if format != "csv" and arguments.output == STANDARD_STREAM and sys.stdout.isatty():
        raise UsageError(f"{title} cannot be shown in a terminal. Add -o OUT, or --format csv.")
    if arguments.highlight and format != "xlsx":
        raise UsageError("--highlight colours the cells of a workbook. Give -o a name with .xlsx.")
    require(format)
    suffix, own = _suffix(arguments.output), getattr(file, "separator", None)
    # Programs save all sorts under the name .csv, so a file that keeps its suffix keeps its sort.
    is_renamed = suffix == ".csv" and _suffix(arguments.input) != suffix and own != ";"
    separator = "\t" if asks_for_tabs(arguments) else "," if is_renamed else None
    return Output(arguments.output, format, separator, arguments.highlight)


def asks_for_tabs(arguments: Namespace) -> bool:
    return _suffix(arguments.output) in (".tsv", ".tab")


def _suffix(path: str | None) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def check_paths(arguments: Namespace) -> None:
    """Refuse outputs that cannot be written or would replace an input, before the long work."""
    paths = given(arguments, "input", "model", "output", "report")
    if arguments.command == "fit" and arguments.output == STANDARD_STREAM:
        raise UsageError("A model cannot go to standard output. Give -o a file's name.")
    if paths.get("report") == paths.get("output") == STANDARD_STREAM:
        raise UsageError("The table and --report cannot both go to standard output. Add -o OUT.")
    if arguments.input == STANDARD_STREAM and sys.stdin.isatty():
        raise UsageError("Nothing is piped to standard input. Give a file's name in place of -.")
    if arguments.command != "fit":
        _check_name(arguments, paths.get("output", ""))
    seen: dict[str, str] = {}
    for role, path in paths.items():
        if os.path.isdir(path) and role != "input":
            is_for_parts = role == "output" and arguments.command == "fill"
            if not (is_for_parts and os.path.isdir(arguments.input)):
                raise UsageError(f"The {role} {path} is a folder. Give a file's name.")
            if os.listdir(path):
                raise UsageError(
                    f"The output {path} is a folder that is not empty. Give a new name."
                )
        is_device = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        if (path == STANDARD_STREAM or is_device) and role != "input":
            continue
        if role in ("output", "report"):
            _check_writable(role, path, seen)
        seen[role] = path


def _check_name(arguments: Namespace, path: str) -> None:
    named = format_named(path)
    if _UNWRITABLE.search(path) or (named not in (None, "csv") and path.lower().endswith(".gz")):
        suffixes = ", ".join(f.suffixes[0] for f in FORMATS.values() if f.suffixes)
        raise UsageError(
            f"{path} is not a name for a format that is written: {suffixes} or .csv.gz."
        )
    if arguments.command == "evaluate" and named not in (None, "csv"):
        raise UsageError(f"The scores are written as text. Give {path} another name.")
    if format := getattr(arguments, "format", None) or named:
        require(format)


def _check_writable(role: str, path: str, others: dict[str, str]) -> None:
    target = Path(path).resolve()
    for other, used in others.items():
        if _is_the_same(target, used):
            raise UsageError(f"The {role} {path} would replace the {other}. Give it another name.")
        if os.path.isdir(used) and Path(used).resolve() in target.parents:
            raise UsageError(f"The {role} {path} lies inside the {other}. Give it another place.")
    check_replaceable(Path(path))
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise OSError(f"Cannot write {path}: its folder does not exist or is read-only")


def _is_the_same(target: Path, used: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if used == STANDARD_STREAM else os.stat(used)
        return os.path.samestat(target.stat(), status)
    except OSError:  # one of them is still to be written
        return target == Path(used).resolve()
