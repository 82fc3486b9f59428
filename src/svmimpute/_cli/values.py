"""The values that flags take, each read from its text or refused."""

import argparse
import codecs
import re
from collections.abc import Callable

RIVALS = ("knn", "iterative")

_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, {least} or more")
        return int(text)

    return whole_number


def rows_or_all(text: str) -> int | str:
    return text if text == "all" else at_least(1)(text)


def some_text(text: str) -> str:
    if not text:  # as from a shell variable that is not set
        raise argparse.ArgumentTypeError("the value is empty")
    return text


def share(text: str) -> float:
    if not re.fullmatch(r"0?\.\d*[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.2")
    return float(text)


def rivals(text: str) -> list[str]:
    if not set(names := text.split(",")) <= set(RIVALS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list out of {', '.join(RIVALS)}")
    return names


def encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"{name!r} is not a known text encoding") from None
    return codecs.lookup(name).name


def sign(text: str) -> str:
    found = _SEPARATORS.get(text.lower(), text)
    if len(found) != 1 or not found.isascii() or found.isalnum() or found in "\r\n":
        raise argparse.ArgumentTypeError(f"{text!r} is not one ASCII sign")
    return found


def sign_or_none(text: str) -> str:
    return "none" if text.lower() == "none" else sign(text)


def lines(text: str) -> tuple[range, ...]:
    spans = [re.fullmatch(r"(\d+)(?:-(\d+))?", part.strip()) for part in text.split(",")]
    ranges = tuple(range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span)
    if len(ranges) < len(spans) or not all(ranges):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of lines, such as 2,9-12")
    return ranges
