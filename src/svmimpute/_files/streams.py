"""Bytes in and out: files, standard streams and gzip."""

import gzip
import io
import sys
import zlib
from contextlib import ExitStack
from typing import IO, Any

from .._runtime.whole_file import writing
from . import limits

STANDARD_STREAM = "-"
PARQUET_MARK = b"PAR1"

_GZIP_MARK = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\xfd7zXZ\x00": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
}
_BLOCK = limits.MIB


def read_bytes(path: str) -> bytes:
    """Read a file or standard input, unpacked if it is gzip, and stop as soon as it is too big."""
    if path == STANDARD_STREAM:
        data = _read_within_limits(sys.stdin.buffer)
    else:
        with open(path, "rb") as file:
            data = _read_within_limits(file)
    if data.startswith(_GZIP_MARK):
        try:
            packed = io.BytesIO(data)
            data = _read_within_limits(gzip.GzipFile(fileobj=packed), packed)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"The gzip file is cut short or damaged ({error}). Fetch it again."
            ) from None
    for mark, description in _OTHER_FORMATS.items():
        if data.startswith(mark):
            raise ValueError(f"The file is {description}. Save or unpack the table as CSV.")
    return data


def _read_within_limits(stream: Any, packed: io.BytesIO | None = None) -> bytes:
    kept = io.BytesIO()
    open_line = 0
    is_text = None
    while block := stream.read(_BLOCK):
        if is_text is None:
            is_text = not block.startswith((PARQUET_MARK, _GZIP_MARK))
        kept.write(block)
        breaks = [place for place in (block.find(b"\n"), block.find(b"\r")) if place >= 0]
        open_line += min(breaks, default=len(block))
        if is_text and open_line > limits.LINE_BYTES:
            raise ValueError(
                f"A line is longer than the limit of {limits.size(limits.LINE_BYTES)}. "
                "Check that the file is a table with one row a line."
            )
        if breaks:
            open_line = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
        _check_size(kept.tell(), packed.tell() if packed else None)
    return kept.getvalue()


def _check_size(size: int, packed: int | None) -> None:
    if size > limits.FILE_BYTES:
        raise ValueError(
            f"The input is larger than the limit of {limits.size(limits.FILE_BYTES)}. "
            "Fit a model on a part of it, and fill the parts with --model."
        )
    if packed and size > max(limits.ANY_RATIO_BYTES, limits.PACKING_RATIO * packed):
        raise ValueError(
            f"The file unpacks to more than the limit of {limits.PACKING_RATIO} times its size. "
            "If it is a real table, unpack it first."
        )


def open_output(path: str, stack: ExitStack) -> IO[bytes]:
    """A binary stream, packed for a `.gz` name; a file appears only if `stack` closes cleanly."""
    if path == STANDARD_STREAM:
        stack.callback(sys.stdout.buffer.flush)
        return sys.stdout.buffer
    file = stack.enter_context(writing(path))
    if not path.lower().endswith(".gz"):
        return file
    # No name or time in the header: the same table gives the same bytes.
    packer: Any = gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0)
    return stack.enter_context(packer)
