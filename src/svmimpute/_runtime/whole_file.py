"""Write a file or a folder whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error.

    Until then the bytes go to a hidden file beside it, so whatever `path` held stays whole.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        # A device or a pipe must not be replaced, and a folder is refused by `open`.
        with open(path, "wb") as stream:
            yield stream
        return
    check_replaceable(path)
    target, draft = _target_and_draft(path)
    try:
        with open(draft, "x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename == str(draft):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The same for a folder. It takes the place only of an empty one."""
    target, draft = _target_and_draft(Path(path))
    draft.mkdir()
    try:
        yield draft
        if target.is_dir():
            target.rmdir()
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def check_replaceable(path: Path) -> None:
    """Refuse a file that was made read-only, which its folder would let us replace."""
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))


def _target_and_draft(path: Path) -> tuple[Path, Path]:
    target = path.resolve()
    return target, target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
