"""Write a file whole or not at all."""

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
    target = path.resolve()
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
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
