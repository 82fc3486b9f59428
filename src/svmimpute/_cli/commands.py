"""The four commands."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow as pa

from .. import _saved
from .._api import filling
from .._api.draw import draw
from .._api.evaluate import evaluate
from .._files import saving
from .._files.streams import STANDARD_STREAM, open_output, without_stray_output
from .._files.table_file import Batch, Output, Results
from .._files.text.writing import table_text
from .._options import Controls, Settings, declared
from .._report import Summary, page, wording
from .._runtime.progress import showing
from .._runtime.tasks import count_threads
from .._table.marked import MarkedTable
from . import spellings, streaming
from .arguments import CONTROLS, ENTRY_POINTS, SETTINGS, UsageError, flag, given, with_flags
from .inputs import Input
from .paths import asks_for_tabs, check_paths, output_for


def run(arguments: Namespace) -> None:
    """Check all that can be checked before the long work, and do it."""
    check_paths(arguments)
    try:
        count_threads(arguments.n_jobs)
        Settings(**given(arguments, *SETTINGS))
    except ValueError as error:
        keyword, _, rest = str(error).partition(" ")
        raise UsageError(f"{flag(keyword)} {rest}".replace("or None", "or left out")) from None
    command = {"fill": _fill, "fit": _fit, "draw": _draw, "evaluate": _evaluate}[arguments.command]
    with ExitStack() as stack:
        command(arguments, stack)


def _fill(arguments: Namespace, stack: ExitStack) -> None:
    saved = _model(arguments)
    source = Input(arguments, stack, *((saved.schema, saved.habits) if saved else ()))
    output, running = _output(arguments, source), _running(arguments)
    batch, is_sample = _read(arguments, source)
    settings = Settings(**given(arguments, *SETTINGS))
    with _locating(source, batch):
        if saved:
            schema, model, book = saved.schema, saved.model, saved.rulebook
            filled, summary = filling.fill_from(schema, model, book, batch.rows, **running)
        elif is_sample:
            (schema, model, book), summary = _fit_sample(
                batch, source.controls(batch), settings, running
            )
        else:
            filled, summary = filling.fill(batch.rows, source.controls(batch), settings, **running)
    if not is_sample:
        write = partial(saving.write_filled, source.file, [(batch, filled)], output)
        return _finish(arguments, source.placed(summary, batch), write)
    batch = filled = None  # type: ignore[assignment]

    def fill_batch(batch: Batch) -> tuple[MarkedTable, Summary]:
        with _locating(source, batch):
            filled, own = filling.fill_from(
                schema, model, book, batch.rows, **running | {"progress": False}
            )
        return filled, source.placed(own, batch)

    totals = streaming.Totals(summary)
    with showing("Filling", running["progress"]) as progress, _reporting(arguments) as report:

        def results() -> Results:
            yield from totals.fill(source.file, fill_batch, progress)
            report(totals.summary())

        saving.write_filled(source.file, results(), output)
    _conclude(arguments, totals.summary())


def _fit_sample(batch: Batch, controls: Controls, settings: Settings, running: Any) -> Any:
    """The sample has a hole in each column that has any, and only those get a model."""
    fitted = filling.fit(
        batch.rows, controls, settings, keep_models=False, is_sample=True, **running
    )
    return (fitted.schema, fitted.model, fitted.ruled.book), fitted.summary()


def _model(arguments: Namespace) -> _saved.Saved | None:
    if not arguments.model:
        return None
    for keyword in given(arguments, *CONTROLS, *SETTINGS, "not_applicable_when", "rules_file"):
        if keyword != "missing_values":
            raise UsageError(f"{flag(keyword)} is settled by the model. Give it to svmimpute fit.")
    return _saved.read(arguments.model)


def _fit(arguments: Namespace, stack: ExitStack) -> None:
    source = Input(arguments, stack)
    batch, _ = _read(arguments, source)
    with _locating(source, batch):
        from .._api.imputer import SVMImputer  # only this command waits for scikit-learn

        imputer = SVMImputer(**_keywords(arguments, source, batch, *SETTINGS)).fit(batch.rows)
    imputer._habits = spellings.remember(imputer._schema, source.file)
    summary = source.placed(imputer.report_._summary, batch)
    _finish(arguments, summary, partial(imputer.save, arguments.output))


def _draw(arguments: Namespace, stack: ExitStack) -> None:
    source = Input(arguments, stack)
    output = _output(arguments, source, arguments.m)
    batch, _ = _read(arguments, source)
    with _locating(source, batch):
        keywords = _keywords(arguments, source, batch, "max_iter", "random_state")
        draws = draw(batch.rows, arguments.m, **keywords)
    write = partial(saving.write_draws, source.file, batch, draws.copies(), output)
    _finish(arguments, source.placed(draws.report._summary, batch), write)


def _evaluate(arguments: Namespace, stack: ExitStack) -> None:
    source = Input(arguments, stack)
    batch, _ = _read(arguments, source)
    with _locating(source, batch):
        keywords = _keywords(arguments, source, batch, "hide", "repeats", *SETTINGS)
        rivals = {name: _rival(name) for name in arguments.rivals or ()}
        evaluation = evaluate(batch.rows, rivals=rivals or None, **keywords)
    if arguments.output is None:
        text = f"{evaluation}\n".encode(sys.stdout.encoding, "backslashreplace")
    else:
        scores = pa.Table.from_pylist([asdict(score) for score in evaluation.scores])
        text = b"".join(table_text([scores], "\t" if asks_for_tabs(arguments) else ","))
        _say(arguments, str(evaluation))
    with open_output(arguments.output or STANDARD_STREAM) as stream:
        stream.write(text)


def _rival(name: str) -> Any:
    from sklearn import impute, pipeline, preprocessing

    with warnings.catch_warnings(action="ignore"):  # scikit-learn 1.10 says that it is needless
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401

    imputer = impute.KNNImputer() if name == "knn" else impute.IterativeImputer(random_state=0)
    return pipeline.make_pipeline(preprocessing.StandardScaler(), imputer)


def _keywords(arguments: Namespace, source: Input, batch: Batch, *others: str) -> dict[str, Any]:
    """The controls that the command's entry point takes, and any of the others that were typed."""
    controls, taken = source.controls(batch), declared(Controls, ENTRY_POINTS[arguments.command])
    keywords = {name: getattr(controls, name) for name, _ in taken}
    return keywords | given(arguments, *others) | _running(arguments)


def _running(arguments: Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.n_jobs, "progress": False if arguments.quiet else None}


def _say(arguments: Namespace, text: str) -> None:
    if not arguments.quiet:
        print(text, file=sys.stderr)


def _output(arguments: Namespace, source: Input, n_draws: int = 0) -> Output:
    """Where the table is to go, with a warning now of what will not get there."""
    output = output_for(arguments, source.file)
    if losses := saving.check_output(source.file, output, n_draws):
        warnings.warn(f"The output will not keep {'; '.join(losses)}.", stacklevel=1)
    return output


def _read(arguments: Namespace, source: Input) -> tuple[Batch, bool]:
    """The table or, with True, a sample of it."""
    file = source.file
    size = streaming.sample_size(arguments, file, source.has_units)
    with showing("Reading", _running(arguments)["progress"]) as progress:
        seed = arguments.random_state or 0
        batch = streaming.draw_sample(file, size, seed, progress) if size else file.read()
    if size:
        streaming.warn_once_of_each_kind()
        if not getattr(arguments, "model", None):
            file.notes.append(
                f"Fitting on a sample of {len(batch.places):,} rows (sample_rows= sets its size)."
            )
    _say(arguments, with_flags("\n".join(source.tell())))
    return batch, bool(size)


@contextmanager
def _locating(source: Input, batch: Batch) -> Iterator[None]:
    show = warnings.showwarning
    warnings.showwarning = lambda text, *rest: show(str(source.located(text, batch)), *rest)
    try:
        with without_stray_output():
            yield
    except ValueError as error:
        raise source.located(error, batch) from error
    finally:
        warnings.showwarning = show


@contextmanager
def _reporting(arguments: Namespace) -> Iterator[Callable[[Summary], None]]:
    """Write the page before the output is complete, and show it after: neither comes alone."""
    path = arguments.output

    def report(summary: Summary) -> None:
        nonlocal path
        if path := arguments.report:
            stream = stack.enter_context(open_output(path))
            stream.write(page.whole(summary, with_flags).encode())
            stream.flush()
        path = arguments.output

    try:
        with ExitStack() as stack:
            yield report
    except OSError as error:
        error.filename = error.filename or ("standard output" if path == STANDARD_STREAM else path)
        raise


def _finish(arguments: Namespace, summary: Summary, write: Callable[[], None]) -> None:
    with showing("Writing", _running(arguments)["progress"]), _reporting(arguments) as report:
        report(summary)
        write()
    _conclude(arguments, summary)


def _conclude(arguments: Namespace, summary: Summary) -> None:
    _say(arguments, f"\n{wording.as_text(summary, with_flags)}\n")
    written = [path for path in (arguments.output, arguments.report) if path and path != "-"]
    if written:
        _say(arguments, f"Wrote {' and '.join(written)}.")
