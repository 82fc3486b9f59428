"""Bytes in and out: files, standard streams, gzip and character encodings."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any

from .._whole_file import writing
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

# What spreadsheets save. Among all code pages, short Western text is often taken for Eastern.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MARK = "\ufeff"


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


@dataclass(frozen=True)
class Encoding:
    """A character encoding, and whether the file starts with a byte-order mark."""

    name: str
    marked: bool

    def encode(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Turn blocks of UTF-8, each of whole characters, into this encoding."""
        encoder = codecs.getincrementalencoder(self.name)()
        yield encoder.encode(_MARK if self.marked else "")
        try:
            for block in blocks:
                yield block if self.name == "utf-8" else encoder.encode(block.decode())
        except UnicodeEncodeError as error:
            raise ValueError(
                f"A fill holds {error.object[error.start]!r}, which the file's encoding "
                f"({self.name}) lacks. Save the file as UTF-8."
            ) from None
        yield encoder.encode("", final=True)


def decode(raw: bytes, name: str | None) -> tuple[bytes, Encoding]:
    """The text as UTF-8, and how to write it back."""
    if name is None:
        from charset_normalizer import from_bytes

        # Rows of figures and signs look like noise beside prose, so the bytes are judged by
        # whether they decode, and not by the look of samples.
        match = from_bytes(
            raw, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if match is None:
            raise ValueError(
                "The file is not text in UTF-8, UTF-16 or Windows-1252. "
                "Name its encoding with --encoding, such as --encoding shift_jis."
            )
        name = match.encoding
    name = _keeping_mark(codecs.lookup(name).name, raw)
    try:
        text = raw.decode(name)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"Line {line} is not text in {name}. Name the file's encoding with --encoding."
        ) from None
    if text.count("\0", 0, 100) > len(text[:100]) // 4:
        raise ValueError(
            "The file is full of zero bytes, so it is not a text table. "
            "If it is UTF-16 without a byte-order mark, add --encoding utf-16-le."
        )
    return text.removeprefix(_MARK).encode(), Encoding(name, marked=text.startswith(_MARK))


def _keeping_mark(name: str, raw: bytes) -> str:
    """The same codec under the name that leaves the mark and the byte order as they are."""
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if raw.startswith(_MARK.encode(f"{name}-be")) else f"{name}-le"
    return name.removesuffix("-sig")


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
