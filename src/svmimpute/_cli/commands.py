"""The four commands."""

import csv
import io
import os
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, astuple, fields
from functools import partial
from pathlib import Path
from typing import Any

from .. import _tasks
from .._files import parquet
from .._files.streams import STANDARD_STREAM, open_output
from .._progress import showing
from .._settings import Settings
from .arguments import CONTROLS, SETTINGS, UsageError, flag, with_flags
from .inputs import ParquetInput, TextInput, open_input

Input = TextInput | ParquetInput

_FORMATS = dict.fromkeys([".csv", ".tsv", ".txt"], "csv") | dict.fromkeys(
    [".parquet", ".pq"], "parquet"
)
_UNWRITABLE = re.compile(r"\.(xlsx?|ods|zip|json|sav|dta|bz2|xz|zst|parquet\.gz)$", re.IGNORECASE)


def run(arguments: Namespace) -> None:
    """Check all that can be checked before the long work, and do it."""
    _check_paths(arguments)
    try:
        _tasks.count_threads(arguments.n_jobs)
        Settings(**_given(arguments, *SETTINGS))
    except ValueError as error:
        keyword, _, rest = str(error).partition(" ")
        raise UsageError(f"{flag(keyword)} {rest}".replace("or None", "or left out")) from None
    {"fill": _fill, "fit": _fit, "draw": _draw, "evaluate": _evaluate}[arguments.command](arguments)


def _fill(arguments: Namespace) -> None:
    if arguments.model:
        return _fill_from_model(arguments)
    settings = Settings(**_given(arguments, *SETTINGS))
    with _reading(arguments) as source:
        from .._impute import fill

        filled, report = fill(source.table, source.controls, settings, **_running(arguments))
    _finish(arguments, report, partial(_write, arguments, source, source.write, filled))


def _fill_from_model(arguments: Namespace) -> None:
    for keyword in _given(arguments, *CONTROLS, *SETTINGS, "not_applicable_when"):
        if keyword != "missing_values":
            raise UsageError(f"{flag(keyword)} is settled by the model. Give it to svmimpute fit.")
    from .._impute import fill_from
    from .._imputer import load

    imputer = load(arguments.model)
    with _reading(arguments, imputer._schema, imputer._reading) as source:
        filled, report = fill_from(
            imputer._schema, imputer._model, source.table, **_running(arguments)
        )
    _finish(arguments, report, partial(_write, arguments, source, source.write, filled))


def _fit(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        from .._imputer import SVMImputer

        keywords = asdict(source.controls) | _given(arguments, *SETTINGS) | _running(arguments)
        imputer = SVMImputer(**keywords).fit(source.table)
    imputer._reading = source.habits
    _finish(arguments, imputer.report_, lambda _: imputer.save(arguments.output))


def _draw(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        from .._multiple import draw

        if {".imp", ".id"} & set(source.names):
            raise ValueError(
                "The table has a column .imp or .id, which the long file adds. Rename it."
            )
        keywords = asdict(source.controls) | _given(arguments, "max_iter", "random_state")
        draws = draw(source.table, arguments.m, **keywords, **_running(arguments))
    _finish(
        arguments,
        draws.report,
        partial(_write, arguments, source, source.write_long, draws),
    )


def _evaluate(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        from .._evaluation import evaluate

        keywords = asdict(source.controls) | _given(arguments, *SETTINGS, "hide", "repeats")
        del keywords["add_indicator"]
        rivals = {name: _rival(name) for name in arguments.rivals or ()}
        evaluation = evaluate(
            source.table, rivals=rivals or None, **keywords, **_running(arguments)
        )
    if arguments.output is None:
        text = with_flags(f"{evaluation}\n").encode(sys.stdout.encoding, "backslashreplace")
    else:
        table = io.StringIO()
        names = [field.name for field in fields(evaluation.scores[0])]
        csv.writer(table, lineterminator="\n").writerows([names, *map(astuple, evaluation.scores)])
        text = table.getvalue().encode()
        _say(arguments, str(evaluation))
    with ExitStack() as stack:
        open_output(arguments.output or STANDARD_STREAM, stack).write(text)


def _rival(name: str) -> Any:
    from sklearn import impute, pipeline, preprocessing

    with warnings.catch_warnings(action="ignore"):  # scikit-learn 1.10 says that it is needless
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401

    imputer = impute.KNNImputer() if name == "knn" else impute.IterativeImputer(random_state=0)
    return pipeline.make_pipeline(preprocessing.StandardScaler(), imputer)


def _given(arguments: Namespace, *keywords: str) -> dict[str, Any]:
    values = {keyword: getattr(arguments, keyword, None) for keyword in keywords}
    return {key: value for key, value in values.items() if value is not None and value is not False}


def _running(arguments: Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.n_jobs, "progress": False if arguments.quiet else None}


def _say(arguments: Namespace, text: str) -> None:
    if not arguments.quiet:
        print(with_flags(text), file=sys.stderr)


@contextmanager
def _reading(arguments: Namespace, *model: Any) -> Iterator[Input]:
    """The input. Errors in the block give lines of the file where the library counts rows."""
    with showing("Reading", _running(arguments)["progress"]):
        source = open_input(arguments, *model)
    if arguments.command in ("fill", "draw") and _format(arguments, source) == "parquet":
        parquet.require_pyarrow()
        if arguments.output == STANDARD_STREAM and sys.stdout.isatty():
            raise UsageError("Parquet cannot be shown in a terminal. Add -o OUT, or --format csv.")
    _say(arguments, "\n".join(source.notes))
    try:
        yield source
    except ValueError as error:
        raise ValueError(source.with_lines(str(error))) from error


def _finish(arguments: Namespace, report: Any, write: Callable[[ExitStack], None]) -> None:
    """Write the result and its page. If either fails, neither file appears."""
    path = arguments.report
    try:
        with showing("Writing", _running(arguments)["progress"]), ExitStack() as stack:
            if path:
                page = open_output(path, stack)
                page.write(with_flags(report.to_html()).encode())
                page.flush()
            path = arguments.output
            write(stack)
    except OSError as error:
        error.filename = error.filename or ("standard output" if path == STANDARD_STREAM else path)
        raise
    _say(arguments, f"\n{report}\n")
    written = [path for path in (arguments.output, arguments.report) if path and path != "-"]
    if written:
        _say(arguments, f"Wrote {' and '.join(written)}.")


def _write(
    arguments: Namespace, source: Input, write: Callable[..., None], result: Any, stack: ExitStack
) -> None:
    write(result, open_output(arguments.output, stack), _format(arguments, source))


def _format(arguments: Namespace, source: Input) -> str:
    suffix = Path(arguments.output.lower().removesuffix(".gz")).suffix
    return arguments.format or _FORMATS.get(suffix, source.format)


def _check_paths(arguments: Namespace) -> None:
    paths = _given(arguments, "input", "model", "output", "report")
    if arguments.command == "fit" and arguments.output == STANDARD_STREAM:
        raise UsageError("A model cannot go to standard output. Give -o a file's name.")
    if paths.get("report") == paths.get("output") == STANDARD_STREAM:
        raise UsageError("The table and --report cannot both go to standard output. Add -o OUT.")
    if arguments.input == STANDARD_STREAM and sys.stdin.isatty():
        raise UsageError("Nothing is piped to standard input. Give a file's name in place of -.")
    if arguments.command != "fit" and _UNWRITABLE.search(paths.get("output", "")):
        raise UsageError(f"{arguments.output} is not a name for CSV, .csv.gz or Parquet.")
    seen: dict[str, str] = {}
    for role, path in paths.items():
        if path == STANDARD_STREAM or (os.path.exists(path) and not os.path.isfile(path)):
            if os.path.isdir(path):
                raise UsageError(f"The {role} {path} is a folder. Give a file's name.")
            continue
        if role in ("output", "report"):
            _check_writable(role, path, seen)
        seen[role] = path


def _check_writable(role: str, path: str, others: dict[str, str]) -> None:
    target = Path(path).resolve()
    for other, used in others.items():
        both_exist = target.exists() and os.path.exists(used)
        if target.samefile(used) if both_exist else target == Path(used).resolve():
            raise UsageError(f"The {role} {path} would replace the {other}. Give it another name.")
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise OSError(f"Cannot write {path}: its folder does not exist or is read-only")
