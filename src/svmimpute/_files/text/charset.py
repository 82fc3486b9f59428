"""A file's bytes as UTF-8, and the way back to its own encoding."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

import chardet

# What spreadsheets save. Among all code pages, a table with a few accents is taken for a rare one.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS += [*(f"cp{n}" for n in (1250, 1251, 1252, 1253, 1254, 932, 949)), "gb18030", "latin-1"]
# Without this, one Western table in twenty passes for Central European.
_PRIORS: dict[str | None, float] = {"Windows-1250": 0.7}
_MARK = "\ufeff"


class Charset:
    """The named encoding or the file's own, and whether the file starts with a byte-order mark."""

    def __init__(self, blocks: Iterator[bytes], told: str | None) -> None:
        start = next(blocks)
        # The library weighs only the first 16 KiB, so the evidence starts near an accent.
        rest = dropwhile(lambda block: block.isascii(), chain([start], blocks))
        evidence = b"".join(islice(rest, 64))
        guesses = chardet.detect_all(
            evidence or start, True, include_encodings=_ENCODINGS, prefer_superset=bool(evidence)
        )
        best = max(guesses, key=lambda each: each["confidence"] * _PRIORS.get(each["encoding"], 1))
        name = told or best["encoding"]
        name = codecs.lookup(name or "utf-8").name.replace("ascii", "utf-8").removesuffix("-sig")
        if name in ("utf-16", "utf-32"):  # under these names the mark and the byte order would go
            name += "-be" if start.startswith(_MARK.encode(f"{name}-be")) else "-le"
        self.name, self.marked = name, start[:4].decode(name, "ignore").startswith(_MARK)
        signs = " ".join(sorted(s for s in {*evidence.decode(name, "ignore")} if s > "\xa0")[:12])
        doubt = f"{name} is a guess, which gives {signs}. If those are wrong, give encoding=."
        self.notes = [] if told or name.startswith("utf") else [doubt]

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
        blocks = chain([_MARK.encode() * self.marked], blocks)
        try:
            recoded = codecs.iterencode(map(bytes.decode, blocks), self.name)
            yield from blocks if self.name == "utf-8" else recoded
        except UnicodeEncodeError as error:
            raise ValueError(
                f"A fill holds {error.object[error.start]!r}, which the file's encoding "
                f"({self.name}) lacks. Save the file as UTF-8."
            ) from None
