"""A file's bytes as UTF-8, and the way back to its own encoding."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import chardet

# What spreadsheets save. Among all code pages, a table with a few accents is taken for a rare one.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += ["cp1250", "cp1251", "cp1252", "cp1253", "gb18030", "cp932", "cp949"]
EVIDENCE_BYTES = 100_000  # the library reads up to twice as many
_MARK = "\ufeff"


@dataclass(frozen=True)
class Charset:
    """A character encoding, and whether the file starts with a byte-order mark."""

    name: str = "utf-8"
    marked: bool = False

    @classmethod
    def of(cls, start: bytes, evidence: bytes, name: str | None) -> "Charset":
        """The named encoding, or that of `evidence`: a stretch of the file that is not ASCII."""
        name = name or chardet.detect(
            evidence, include_encodings=_ENCODINGS, compat_names=False
        ).get("encoding")
        name = codecs.lookup(name or "utf-8").name.replace("ascii", "utf-8").removesuffix("-sig")
        if name in ("utf-16", "utf-32"):  # under these names the mark and the byte order would go
            name += "-be" if start.startswith(_MARK.encode(f"{name}-be")) else "-le"
        return cls(name, start[:4].decode(name, "ignore").startswith(_MARK))

    def decode(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Turn the file's blocks into UTF-8."""
        decoder, line = codecs.getincrementaldecoder(self.name)(), 1
        try:
            for i, block in enumerate(chain(blocks, [b""])):
                yield decoder.decode(block, not block).removeprefix(_MARK * (not i)).encode()
                line += block.count(b"\n")
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise ValueError(
                f"Line {line} is not text in {self.name}. Name the file's encoding with encoding=."
            ) from None

    def encode(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Turn blocks of UTF-8, each of whole characters, into this encoding."""
        encoder = codecs.getincrementalencoder(self.name)()
        try:
            for block in chain([_MARK.encode() * self.marked], blocks):
                yield block if self.name == "utf-8" else encoder.encode(block.decode())
        except UnicodeEncodeError as error:
            raise ValueError(
                f"A fill holds {error.object[error.start]!r}, which the file's encoding "
                f"({self.name}) lacks. Save the file as UTF-8."
            ) from None
        yield encoder.encode("", final=True)
