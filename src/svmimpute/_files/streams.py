"""Bytes in and out: files, standard streams and gzip."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from .._runtime.whole_file import writing
from . import limits

STANDARD_STREAM = "-"


def open_input(path: str, stack: ExitStack) -> IO[bytes]:
    """The bytes, to be read more than once. A pipe's or a gzip's go to a nameless file first."""
    file = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(open(path, "rb"))  # noqa: SIM115
    if not file.seekable() or file.tell():
        shutil.copyfileobj(file, file := _scratch(stack))
        file.seek(0)
    if file.read(2) == b"\x1f\x8b":
        packed, file = file, _scratch(stack)
        packed.seek(0)
        try:
            with gzip.GzipFile(fileobj=packed, mode="rb") as unpacked:
                while file.write(unpacked.read(limits.MIB)):
                    limits.check_packing(file.tell(), packed.tell())
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise damaged("gzip", error) from None
    file.seek(0)
    return file


def _scratch(stack: ExitStack) -> Any:
    return stack.enter_context(tempfile.SpooledTemporaryFile(limits.ANY_RATIO_BYTES))


def damaged(kind: str, cause: object) -> ValueError:
    return ValueError(
        f"The {kind} file is cut short or damaged ({str(cause).strip()}). Fetch it again."
    )


@contextmanager
def without_stray_output() -> Iterator[None]:
    """Drop what native code prints to standard output, where the table may be going.

    Some releases of HiGHS print a line there whatever their options say.
    """
    with open(os.devnull, "wb") as nowhere:
        kept = os.dup(1)
        os.dup2(nowhere.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(kept, 1)
            os.close(kept)


@contextmanager
def open_output(path: str) -> Iterator[Any]:
    """A binary stream, packed for a `.gz` name. A file appears only if the block ends cleanly."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.lower().endswith(".gz"):
        # No name or time in the header: the same table gives the same bytes.
        with writing(path) as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packer:
            yield packer
    else:
        with writing(path) as file:
            yield file
