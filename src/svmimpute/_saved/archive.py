"""The file: a ZIP archive of one JSON tree and its arrays, sealed with a checksum."""

import hashlib
import json
import os
import zipfile
from functools import cache, partial
from typing import Any, BinaryIO

import numpy as np

from .._runtime.whole_file import writing
from .records import VERSION, Saved
from .tree import Arrays, build, flatten
from .upgrades import upgrade

_TREE = "model.json"
_MARK = b"svmimpute sha256:"
_DIGEST_SIZE = 64


def write(path: str | os.PathLike[str], saved: Saved) -> None:
    """Save, whole or not at all. The same imputer always gives the same bytes."""
    arrays: Arrays = {}
    tree = {"format": "svmimpute", "version": VERSION, "imputer": flatten(saved, arrays)}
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
                if version < 1 or _digest(file) != file.read():
                    raise ValueError("the checksum does not match")
                saved = build(
                    upgrade(tree["imputer"], version), cache(partial(_read_array, archive))
                )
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


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    return np.lib.format.read_array(_open_member(archive, name), allow_pickle=False)


def _open_member(archive: zipfile.ZipFile, name: str) -> Any:
    # Without compression a file cannot unpack to more than its own size.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} is compressed")
    return archive.open(name)
