"""The saved format: a ZIP archive of one JSON tree and its arrays. See docs/saved-format.md."""

import hashlib
import json
import math
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, BinaryIO

import numpy as np

from . import _fitting, _report, _table
from ._table import objects
from ._whole_file import writing

VERSION = 1

_TREE = "model.json"
_MARK = b"svmimpute sha256:"
_DIGEST_SIZE = 64


@dataclass(frozen=True, eq=False)
class Saved:
    """All that a fitted imputer holds."""

    parameters: dict[str, Any]
    schema: _table.Schema
    model: _fitting.TableModel | None
    report: _report.Report
    reading: dict[str, Any]
    """How the command read the training file, so that it reads later files alike."""


# The only classes that loading can build. They hold data; no name in a file is ever imported.
_TYPES = {
    kind.__name__: kind
    for kind in (Saved, *_table.SCHEMA_TYPES, *_fitting.MODEL_TYPES, *_report.REPORT_TYPES)
}


def write(path: str | os.PathLike[str], saved: Saved) -> None:
    """Save, whole or not at all. The same imputer always gives the same bytes."""
    arrays: dict[int, tuple[str, np.ndarray]] = {}
    tree = {"format": "svmimpute", "version": VERSION, "imputer": _flatten(saved, arrays)}
    with writing(path) as file:
        if not file.readable():
            raise ValueError(f"A model is saved to an ordinary file, and {path} is not one.")
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree, allow_nan=False))
            for name, array in arrays.values():
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
            archive.comment = _MARK + bytes(_DIGEST_SIZE)
        file.write(_digest(file))


def read(path: str | os.PathLike[str]) -> Saved:
    """Open a saved imputer, or say why not."""
    damaged = f"{path} is cut short or has been altered. Copy it again, or fit and save anew."
    with open(path, "rb") as file:
        start = file.read(30 + len(_TREE))
        if not (start.startswith(b"PK") and start.endswith(_TREE.encode())):
            raise ValueError(
                f"{path} is not a saved svmimpute model, or its start is damaged. "
                "Make one with SVMImputer.save or `svmimpute fit`."
            )
        try:
            archive = zipfile.ZipFile(file)
            tree = json.load(_open_member(archive, _TREE))
            version = tree["version"]
            newer = version > VERSION
            if not newer:
                if version != VERSION or _digest(file) != file.read():
                    raise ValueError("the checksum does not match")
                saved = _build(tree["imputer"], archive, {})
                if not isinstance(saved, Saved):
                    raise TypeError("the tree is not an imputer")
                return saved
        except MemoryError:
            raise
        # Damaged bytes can make the ZIP, JSON and array readers raise nearly anything.
        except Exception as error:
            raise ValueError(damaged) from error
    raise ValueError(
        f"{path} is in version {version} of the saved format, which is newer than the version "
        f"{VERSION} that this release reads. Upgrade svmimpute."
    )


def _digest(file: BinaryIO) -> bytes:
    """The checksum of all but the file's last bytes, where it is kept; leaves the file there."""
    remaining = file.seek(0, os.SEEK_END) - _DIGEST_SIZE
    file.seek(0)
    digest = hashlib.sha256()
    while remaining > 0 and (chunk := file.read(min(remaining, 1 << 20))):
        digest.update(chunk)
        remaining -= len(chunk)
    file.seek(file.tell())
    return digest.hexdigest().encode()


def _open_member(archive: zipfile.ZipFile, name: str) -> Any:
    # Without compression a file cannot unpack to more than its own size.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.open(name)


def _flatten(value: Any, arrays: dict[int, tuple[str, np.ndarray]]) -> Any:
    """`value` as JSON, with each array set aside once in `arrays`."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        name, _ = arrays.setdefault(id(value), (f"arrays/{len(arrays)}.npy", value))
        return {"array": name}
    if is_dataclass(value) and type(value) in _TYPES.values():
        parts = {f.name: _flatten(getattr(value, f.name), arrays) for f in fields(value) if f.init}
        return {"type": type(value).__name__, "fields": parts}
    if isinstance(value, np.generic):
        value = objects.to_scalar(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return {"time": [value.dtype.name, int(value.astype(np.int64))]}
    if isinstance(value, Mapping):
        return {"dict": [[_flatten(part, arrays) for part in item] for item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_flatten(item, arrays) for item in value]}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_flatten(item, arrays) for item in value]
    if is_dataclass(value) or callable(value) or hasattr(value, "predict"):
        raise ValueError(
            f"A {type(value).__name__} cannot be saved, since the file holds no code. "
            "Store the imputer with pickle or joblib.dump instead."
        )
    return str(value)  # a date or an interval, say, which is then matched by its text


def _build(node: Any, archive: zipfile.ZipFile, arrays: dict[str, np.ndarray]) -> Any:
    def build(child: Any) -> Any:
        return _build(child, archive, arrays)

    match node:
        case {"array": str(name)}:
            if name not in arrays:
                member = _open_member(archive, name)
                arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
            return arrays[name]
        case {"type": str(name), "fields": dict(parts)}:
            return _TYPES[name](**{field: build(part) for field, part in parts.items()})
        case {"float": str(text)}:
            return float(text)
        case {"time": [str(dtype), int(count)]}:
            return np.int64(count).astype(dtype)
        case {"dict": list(items)}:
            return {build(key): build(value) for key, value in items}
        case {"tuple": list(items)}:
            return tuple(map(build, items))
        case list(items):
            return list(map(build, items))
        case dict():
            raise ValueError(f"unknown node with the keys {sorted(node)}")
    return node
