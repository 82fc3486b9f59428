"""How an option is declared: as a dataclass field that knows its doc, its takers and its flag."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

ENTRIES = ("impute", "SVMImputer", "draw", "evaluate")
GUESSING = ("impute", "SVMImputer")


@dataclass(frozen=True)
class Flag:
    """An option on the command line. One that is True or False is a switch, without `metavar`."""

    help: str
    metavar: str = ""
    name: str = ""
    """Only where it is not the keyword with hyphens."""
    repeats: bool = True


@dataclass(frozen=True)
class Option:
    default: Any
    kind: str
    """Its type, as a docstring gives it."""
    text: str
    entries: tuple[str, ...]
    flag: Flag | None


def option(
    default: Any, kind: str, text: str, entries: tuple[str, ...] = ENTRIES, flag: Flag | None = None
) -> Any:
    return field(default=default, metadata={"option": Option(default, kind, text, entries, flag)})


@dataclass(frozen=True, eq=False)
class Options:
    """A group of options, checked once as it is made."""

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """This group's options among other keyword arguments."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def __post_init__(self) -> None:
        for name, declaration in declared(type(self)):
            value = getattr(self, name)
            is_boolean = isinstance(value, bool) or getattr(value, "dtype", None) == "bool"
            if isinstance(declaration.default, bool) and not is_boolean:
                raise ValueError(f"{name}= must be True or False, not {value!r}.")


def declared(group: type[Options], entry: str = "") -> Iterator[tuple[str, Option]]:
    """A group's options by keyword: all of them, or those that one entry point takes."""
    for f in fields(group):
        if not entry or entry in f.metadata["option"].entries:
            yield f.name, f.metadata["option"]
