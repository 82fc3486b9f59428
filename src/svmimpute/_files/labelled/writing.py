"""Write SPSS and Stata files: one table, or draws in the layout that each program reads."""

import re
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from ..._text import listing
from ..arrays import Table, alike
from ..streams import open_output
from ..table_file import Codebook, Output
from .variable import Variable

Frame = dict[str, Variable]

_LONGEST_NAME = {"sav": 64, "dta": 32}
_ILLEGAL = {"sav": r"[^\w.@#$]|\.$", "dta": r"\W"}
_RESERVED = {
    "sav": r"(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with|[\W\d_].*",
    "dta": r"_(all|b|coef|cons|n|N|pi|pred|rc|skip)|byte|double|float|if|in|int|long|str(\d+|L)"
    r"|using|with|\d.*",
}


def frame_of(tables: Iterable[Table], codebook: Codebook, package: str) -> Frame:
    """The variables for a table that comes from another format, with its labels."""
    table, frame = pa.concat_tables(alike(tables)), {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        variable = Variable.of(package, name, column)
        labels = codebook.value_labels.get(name, {})
        # Stata labels only whole numbers, and SPSS has no missing values such as `.a`.
        kept = {
            code: label
            for code, label in labels.items()
            if isinstance(code, str) == variable.is_text
            and (package == "sav" or not (variable.is_text or code % 1))
        }
        frame[name] = replace(variable, label=codebook.labels.get(name), value_labels=kept)
    return frame


def write_draws(frames: Sequence[Frame], codebook: Codebook, output: Output) -> None:
    """The original and the draws, as SPSS's own imputations lie, or as `mi import ice` reads."""
    n_rows = len(next(iter(frames[0].values())).values)
    numbers = np.repeat(np.arange(len(frames)), n_rows)
    counters = {"Imputation_": numbers}
    if output.format == "dta":
        counters = {"_mj": numbers, "_mi": np.tile(1 + np.arange(n_rows), len(frames))}
    frame = {name: Variable.of(output.format, name, pa.array(n)) for name, n in counters.items()}
    if output.format == "sav":
        labels = {"label": "Imputation Number", "value_labels": {0: "Original data"}}
        frame["Imputation_"] = replace(frame["Imputation_"], measure="nominal", **labels)  # type: ignore[arg-type]
    for name, variable in _stacked(frames).items():
        was_drawn = frames[0][name].missing() & ~frames[-1][name].missing()
        if output.format == "dta" and was_drawn.any():
            # Stata imputes only numbers, and only where the original has the plain missing value.
            variable.tags[:n_rows][was_drawn] = ""
            variable = _as_codes(variable) if variable.is_text else variable
        frame[name] = variable
    write_frames([frame], codebook, output)


def _stacked(frames: Sequence[Frame]) -> Frame:
    return {
        name: replace(
            frames[-1][name],
            values=np.concatenate([frame[name].values for frame in frames]),
            tags=np.concatenate([frame[name].tags for frame in frames]),
            is_long=all(frame[name].is_long for frame in frames),
        )
        for name in frames[0]
    }


def _as_codes(variable: Variable) -> Variable:
    levels, codes = np.unique(np.append(variable.values, ""), return_inverse=True)
    labels = dict(enumerate(levels[1:].tolist(), 1))
    values = np.where(codes, codes, np.nan)[:-1]
    return Variable(values, variable.tags, True, variable.label, labels)


def write_frames(frames: Sequence[Frame], codebook: Codebook, output: Output) -> None:
    """Write the frames below one another."""
    package = output.format
    frame = _with_legal_names(_stacked(frames), package)

    def each(fact: str) -> dict[str, Any]:
        return {name: getattr(v, fact) for name, v in frame.items() if getattr(v, fact)}

    options: dict[str, Any] = {
        "file_label": codebook.label,
        "column_labels": each("label"),
        "variable_format": each("display_format"),
        "variable_value_labels": {
            name: {_label_key(code, frame[name], package): text for code, text in labels.items()}
            for name, labels in each("value_labels").items()
        },
    }
    if package == "sav":
        options |= {
            "note": list(codebook.notes),
            "row_compress": not (is_packed := output.path.lower().endswith(".zsav")),
            "compress": is_packed,
            "missing_ranges": {name: list(r) for name, r in each("missing_ranges").items()},
            "variable_display_width": each("display_width"),
            "variable_measure": {n: m for n, m in each("measure").items() if m != "undetermined"},
        }
    else:
        letters = {name: _letters(variable) for name, variable in frame.items()}
        options["missing_user_values"] = {name: own for name, own in letters.items() if own}
        options["version"] = 14  # the first with Unicode, and every later one reads it
    table = pd.DataFrame({name: _series(variable, package) for name, variable in frame.items()})
    with tempfile.TemporaryDirectory() as folder, open_output(output.path) as stream:
        try:  # the library takes no stream
            getattr(pyreadstat, f"write_{package}")(table, path := Path(folder, "table"), **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise ValueError(f"The table cannot be written as .{package}: {error}.") from None
        with open(path, "rb") as file:
            shutil.copyfileobj(file, stream)


def _letters(variable: Variable) -> list[str]:
    labelled = [code for code in variable.value_labels if isinstance(code, str)]
    return (
        [] if variable.is_text else sorted({*np.unique(variable.tags).tolist(), *labelled} - {""})
    )


def _label_key(code: Any, variable: Variable, package: str) -> Any:
    return code if isinstance(code, str) else int(code) if package == "dta" else float(code)


def _series(variable: Variable, package: str) -> Any:
    values = variable.values
    if variable.is_text:
        # The library sets a width by the longest text. SPSS pads with spaces anyway.
        if (width := re.fullmatch(r"A(\d+)", variable.display_format or "")) and len(values):
            values[0] += " " * (int(width[1]) - len(values[0].encode()))
        return pd.Series(values, dtype=object)
    series = pd.Series(values, dtype="Int32" if variable.is_long and package == "dta" else None)
    if (tagged := variable.tags != "").any():
        cells = series.to_numpy(object, copy=True, na_value=None)
        cells[tagged] = variable.tags[tagged]
        return pd.Series(cells, dtype=object)
    return series


def _with_legal_names(frame: Frame, package: str) -> Frame:
    """Each variable under a name that the program takes. Its old name serves as a label."""
    fold = str.casefold if package == "sav" else str
    legal: Frame = {}
    taken, changes = set[str](), []
    for name, variable in frame.items():
        stem = re.sub(_ILLEGAL[package], "_", name)
        stem = "v" * bool(not stem or re.fullmatch(_RESERVED[package], stem)) + stem
        for ending in ("", *(f"_{n}" for n in range(2, len(taken) + 2))):
            room = _LONGEST_NAME[package] - len(ending)
            new = stem.encode()[:room].decode(errors="ignore") + ending
            if fold(new) not in taken and (new == name or new not in frame):
                break
        taken.add(fold(new))
        legal[new] = variable if new == name else replace(variable, label=variable.label or name)
        changes += [f"{name!r} is {new}"] * (new != name)
    if changes:
        warnings.warn(f"Renamed to suit .{package}: {listing(changes)}.", stacklevel=1)
    return legal
