"""How an option is declared, once, for the command line and for configs."""

import dataclasses
import difflib
import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass
from datetime import date
from typing import Any, ClassVar, Self

from texsynth.errors import InputError
from texsynth.jobs.values import (
    COLOUR,
    CORNERS,
    MASK_OR_NONE,
    NO_MASK,
    PLACE,
    POINT_PAIRS,
    READ,
    WRITTEN,
    Kind,
)

_LISTS_OF_NUMBERS = (CORNERS, PLACE, COLOUR, POINT_PAIRS)  # A config may write these as YAML lists.
_SHOWN_LENGTH = 60  # Characters of a bad value that an error repeats.


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: Kind
    help: str
    argument: str | None  # Its name in the usage line, if the command takes it by position.

    @property
    def many(self) -> bool:
        return self.default == ()

    @property
    def flag(self) -> str:
        return self.argument or f"--{self.name.replace('_', '-')}"

    def parse(self, value: Any, spelt: str) -> Any:
        if self.many:
            values = value if isinstance(value, list | tuple) else [value]
            return tuple(self._parse_one(item, spelt) for item in values)
        return self._parse_one(value, spelt)

    def _parse_one(self, value: Any, spelt: str) -> Any:
        if value is None and self.kind in (MASK_OR_NONE, POINT_PAIRS):
            value = NO_MASK
        is_path = self.kind in READ + WRITTEN
        allowed = str if is_path else str | int | float
        try:
            if isinstance(value, allowed | list if self.kind in _LISTS_OF_NUMBERS else allowed):
                return self.kind.parse(str(value))
        except ValueError:
            pass
        if value is None:
            raise InputError(
                f"{spelt} is empty, or starts with # and needs quotes: give {self.kind.wanted}"
            )
        is_text = is_path or self.kind is COLOUR
        if is_text and not isinstance(value, str | list | dict):
            reading = "date" if isinstance(value, date) else "number"
            reading = "truth value" if isinstance(value, bool) else reading
            raise InputError(
                f"{spelt} has no quotes, so YAML reads it as the {reading} {value}: "
                f"give {self.kind.wanted}, in quotes"
            )
        shown = "empty" if value == "" else repr(value)[:_SHOWN_LENGTH]
        raise InputError(f"{spelt} is {shown}: give {self.kind.wanted}")


def option(kind: Kind, help: str, default: Any = None, argument: str | None = None) -> Any:
    """A field of `Settings`. The default `()` makes it repeatable, and `MISSING` required."""
    return dataclasses.field(default=default, metadata={"option": (kind, help, argument)})


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The words for a name that is not among those `known`, with the nearest that is."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), known, n=1)
    remedy = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {what} {name!r}: {remedy}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of one task. Its docstring is the help of its command."""

    task: ClassVar[str]

    @classmethod
    @functools.cache
    def options(cls) -> dict[str, Option]:
        return {
            field.name: Option(field.name, field.default, *field.metadata["option"])
            for field in dataclasses.fields(cls)
        }

    @classmethod
    @functools.cache
    def path_options(cls, kinds: tuple[Kind, ...] = READ + WRITTEN) -> list[Option]:
        return [option for option in cls.options().values() if option.kind in kinds]

    @classmethod
    def parse(cls, given: Mapping[str, Any], spell: Callable[[Option], str]) -> Self:
        """Check what a user gave. `spell` names an option as they would write it."""
        options = cls.options()
        for name in given:
            if name not in options:
                raise InputError(unknown("key", name, options))
        for name, option in options.items():
            if option.default is MISSING and name not in given:
                raise InputError(f"{spell(option)} is missing: give {option.kind.wanted}")
        settings = cls(
            **{name: options[name].parse(given[name], spell(options[name])) for name in given}
        )
        if conflict := settings.conflict():
            raise InputError(conflict.format_map({name: spell(options[name]) for name in options}))
        return settings

    def conflict(self) -> str | None:
        """Why these options do not go together, with their names in braces."""
        return None

    def paths_of(self, option: Option) -> tuple[str, ...]:
        value = getattr(self, option.name)
        paths = value if option.many else (value,) if value else ()
        return tuple(path for path in paths if path != NO_MASK) if NO_MASK in paths else paths

    def paths(self, kinds: tuple[Kind, ...]) -> list[str]:
        return [path for option in self.path_options(kinds) for path in self.paths_of(option)]

    def with_paths(self, change: Callable[[str], str]) -> Self:
        changed: dict[str, Any] = {}
        for option in self.path_options():
            if value := getattr(self, option.name):
                changed[option.name] = (
                    tuple(path if path == NO_MASK else change(path) for path in value)
                    if option.many
                    else change(value)
                )
        return type(self)(**vars(self) | changed)
