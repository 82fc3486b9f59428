"""The four commands."""

import csv
import io
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, fields
from functools import partial
from typing import Any

from .. import _saved
from .._api.draw import draw
from .._api.evaluate import evaluate
from .._api.filling import fill, fill_from
from .._files import parquet
from .._files.streams import STANDARD_STREAM, open_output
from .._options import Controls, Settings, declared
from .._report import Summary, page, wording
from .._runtime.progress import showing
from .._runtime.tasks import count_threads
from .arguments import CONTROLS, ENTRY_POINTS, SETTINGS, UsageError, flag, given, with_flags
from .inputs import ParquetInput, TextInput, open_input
from .paths import asks_for_tabs, check_paths, output_format

Input = TextInput | ParquetInput


def run(arguments: Namespace) -> None:
    """Check all that can be checked before the long work, and do it."""
    check_paths(arguments)
    try:
        count_threads(arguments.n_jobs)
        Settings(**given(arguments, *SETTINGS))
    except ValueError as error:
        keyword, _, rest = str(error).partition(" ")
        raise UsageError(f"{flag(keyword)} {rest}".replace("or None", "or left out")) from None
    {"fill": _fill, "fit": _fit, "draw": _draw, "evaluate": _evaluate}[arguments.command](arguments)


def _fill(arguments: Namespace) -> None:
    if arguments.model:
        return _fill_from_model(arguments)
    settings = Settings(**given(arguments, *SETTINGS))
    with _reading(arguments) as source:
        filled, summary = fill(source.table, source.controls, settings, **_running(arguments))
    _finish(arguments, summary, partial(_write, arguments, source, source.write, filled))


def _fill_from_model(arguments: Namespace) -> None:
    for keyword in given(arguments, *CONTROLS, *SETTINGS, "not_applicable_when"):
        if keyword != "missing_values":
            raise UsageError(f"{flag(keyword)} is settled by the model. Give it to svmimpute fit.")
    saved = _saved.read(arguments.model)
    with _reading(arguments, saved.schema, saved.habits) as source:
        filled, summary = fill_from(saved.schema, saved.model, source.table, **_running(arguments))
    _finish(arguments, summary, partial(_write, arguments, source, source.write, filled))


def _fit(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        from .._api.imputer import SVMImputer  # only this command waits for scikit-learn

        keywords = _keywords(arguments, source, *SETTINGS) | _running(arguments)
        imputer = SVMImputer(**keywords).fit(source.table)
    imputer._habits = source.habits(imputer._schema)
    _finish(arguments, imputer.report_._summary, lambda _: imputer.save(arguments.output))


def _draw(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        if {".imp", ".id"} & set(source.names):
            raise ValueError(
                "The table has a column .imp or .id, which the long file adds. Rename it."
            )
        keywords = _keywords(arguments, source, "max_iter", "random_state")
        draws = draw(source.table, arguments.m, **keywords, **_running(arguments))
    write = partial(_write, arguments, source, source.write_long, draws)
    _finish(arguments, draws.report._summary, write)


def _evaluate(arguments: Namespace) -> None:
    with _reading(arguments) as source:
        keywords = _keywords(arguments, source, "hide", "repeats", *SETTINGS)
        rivals = {name: _rival(name) for name in arguments.rivals or ()}
        evaluation = evaluate(
            source.table, rivals=rivals or None, **keywords, **_running(arguments)
        )
    if arguments.output is None:
        text = f"{evaluation}\n".encode(sys.stdout.encoding, "backslashreplace")
    else:
        table = io.StringIO()
        names = [field.name for field in fields(evaluation.scores[0])]
        separator = "\t" if asks_for_tabs(arguments) else ","
        writer = csv.writer(table, delimiter=separator, lineterminator="\n")
        writer.writerows([names, *map(astuple, evaluation.scores)])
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


def _keywords(arguments: Namespace, source: Input, *others: str) -> dict[str, Any]:
    """The controls that the command's entry point takes, and any of the others that were typed."""
    taken = declared(Controls, ENTRY_POINTS[arguments.command])
    return {name: getattr(source.controls, name) for name, _ in taken} | given(arguments, *others)


def _running(arguments: Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.n_jobs, "progress": False if arguments.quiet else None}


def _say(arguments: Namespace, text: str) -> None:
    if not arguments.quiet:
        print(text, file=sys.stderr)


@contextmanager
def _reading(arguments: Namespace, *model: Any) -> Iterator[Input]:
    """The input. Errors in the block give lines of the file where the library counts rows."""
    with showing("Reading", _running(arguments)["progress"]):
        source = open_input(arguments, *model)
    if (
        arguments.command in ("fill", "draw")
        and output_format(arguments, source.format) == "parquet"
    ):
        parquet.require_pyarrow()
        if arguments.output == STANDARD_STREAM and sys.stdout.isatty():
            raise UsageError("Parquet cannot be shown in a terminal. Add -o OUT, or --format csv.")
    elif arguments.command in ("fill", "draw") and asks_for_tabs(arguments):
        source.prefer_tabs(arguments.output)
    _say(arguments, "\n".join(source.notes))
    try:
        yield source
    except ValueError as error:
        raise ValueError(source.with_lines(str(error))) from error


def _finish(arguments: Namespace, summary: Summary, write: Callable[[ExitStack], None]) -> None:
    """Write the result and its page. If either fails, neither file appears."""
    path = arguments.report
    try:
        with showing("Writing", _running(arguments)["progress"]), ExitStack() as stack:
            if path:
                stream = open_output(path, stack)
                stream.write(page.whole(summary, with_flags).encode())
                stream.flush()
            path = arguments.output
            write(stack)
    except OSError as error:
        error.filename = error.filename or ("standard output" if path == STANDARD_STREAM else path)
        raise
    _say(arguments, f"\n{wording.as_text(summary, with_flags)}\n")
    written = [path for path in (arguments.output, arguments.report) if path and path != "-"]
    if written:
        _say(arguments, f"Wrote {' and '.join(written)}.")


def _write(
    arguments: Namespace, source: Input, write: Callable[..., None], result: Any, stack: ExitStack
) -> None:
    write(result, open_output(arguments.output, stack), output_format(arguments, source.format))
