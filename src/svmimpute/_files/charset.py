"""A file's bytes as UTF-8, and the way back to its own encoding."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# What spreadsheets save. Among all code pages, short Western text is often taken for Eastern.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_MARK = "\ufeff"


@dataclass(frozen=True)
class Charset:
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


def decode(raw: bytes, name: str | None) -> tuple[bytes, Charset]:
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
    return text.removeprefix(_MARK).encode(), Charset(name, marked=text.startswith(_MARK))


def _keeping_mark(name: str, raw: bytes) -> str:
    """The same codec under the name that leaves the mark and the byte order as they are."""
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if raw.startswith(_MARK.encode(f"{name}-be")) else f"{name}-le"
    return name.removesuffix("-sig")
