"""How an option is declared, once, for the command line and for configs."""

import dataclasses
import difflib
import functools
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass
from datetime import date
from operator import attrgetter
from typing import Any, ClassVar, Self, get_args

from texsynth.errors import InputError
from texsynth.options.values import MASK_OR_NONE, NO_MASK, POINT_PAIRS, READ, WRITTEN, Kind

_SHOWN_LENGTH = 60  # Characters of a bad value that an error repeats.


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    many: bool
    kind: Kind
    help: str
    flag: str  # Without a leading dash, the command takes it by position.
    keyword: str  # The parameter of the task's function that takes it as it is, if any does.

    @classmethod
    def of(cls, field: dataclasses.Field[Any]) -> Self:
        kind, help, flag, passed = field.metadata["option"]
        many = get_args(field.type)[-1:] == (...,)
        flag = flag or f"--{field.name.replace('_', '-')}"
        keyword = field.name if passed is True else passed
        keyword = "" if kind in READ + WRITTEN else keyword or ""
        return cls(field.name, field.default, many, kind, help, flag, keyword)

    def parse(self, value: Any, spelt: str) -> Any:
        if self.many:
            values = value if isinstance(value, list | tuple) else [value]
            if self.kind.arity > 1:  # The groups are kept end to end.
                groups = (each if isinstance(each, list | tuple) else [each] for each in values)
                values = list(itertools.chain(*groups))
            return tuple(self._parse_one(item, spelt) for item in values)
        return self._parse_one(value, spelt)

    def _parse_one(self, value: Any, spelt: str) -> Any:
        if value is None and self.kind in (MASK_OR_NONE, POINT_PAIRS):
            value = NO_MASK
        try:
            if isinstance(value, self.kind.takes):
                return self.kind.parse(value if isinstance(value, dict) else str(value))
        except InputError as error:
            raise InputError(f"{spelt}: {error}") from error
        except ValueError:
            pass
        remedy = f"give {self.kind.wanted}"
        if value is None:
            raise InputError(f"is empty, or starts with # and needs quotes: {remedy}", spelt)
        if int not in self.kind.takes and not isinstance(value, str | list | dict):
            reading = "date" if isinstance(value, date) else "number"
            reading = "truth value" if isinstance(value, bool) else reading
            raise InputError(
                f"has no quotes, so YAML reads it as the {reading} {value}: {remedy}, in quotes",
                spelt,
            )
        shown = "empty" if value == "" else repr(value)[:_SHOWN_LENGTH]
        raise InputError(f"is {shown}: {remedy}", spelt)


def option(
    kind: Kind, help: str, default: Any = None, *, flag: str = "", passed: bool | str = True
) -> Any:
    """A field of `Settings`: repeatable if its type is `tuple[X, ...]`, required if `MISSING`.

    Unless it is a path, it is `passed` to the task's function, under its own name or that one.
    """
    return dataclasses.field(default=default, metadata={"option": (kind, help, flag, passed)})


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The words for a name that is not among those `known`, with the nearest that is."""
    known = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), known, n=1)
    remedy = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {what} {name!r}: {remedy}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a task or an experiment. Its docstring is the help of its command."""

    task: ClassVar[str]

    @classmethod
    @functools.cache
    def options(cls) -> dict[str, Option]:
        return {field.name: Option.of(field) for field in dataclasses.fields(cls)}

    @classmethod
    @functools.cache
    def path_options(cls, kinds: tuple[Kind, ...] = READ + WRITTEN) -> list[Option]:
        return [option for option in cls.options().values() if option.kind in kinds]

    @classmethod
    def parse(
        cls, given: Mapping[str, Any], spell: Callable[[Option], str] = attrgetter("name")
    ) -> Self:
        """Check what a user gave. `spell` names an option as they would write it."""
        options = cls.options()
        for name in given:
            if name not in options:
                raise InputError(unknown("key", name, options))
        values = {name: options[name].parse(given[name], spell(options[name])) for name in given}
        for name, option in options.items():
            if option.default is MISSING and values.get(name, ()) == ():
                raise InputError(f"is missing: give {option.kind.wanted}", spell(option))
        settings = cls(**values)
        if conflict := settings.conflict():
            raise InputError(conflict.format_map({name: spell(options[name]) for name in options}))
        return settings

    def conflict(self) -> str | None:
        """Why these options do not go together, with their names in braces."""
        return None

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of the task's function that need no file to be read."""
        passed = (option for option in self.options().values() if option.keyword)
        return {option.keyword: getattr(self, option.name) for option in passed}

    def values_of(self, option: Option) -> tuple[Any, ...]:
        value = getattr(self, option.name)
        return value if option.many else (value,) if value else ()

    def paths(self, kinds: tuple[Kind, ...]) -> list[Any]:
        given = ((each, path) for each in self.path_options(kinds) for path in self.values_of(each))
        return [path for option, path in given if path not in option.kind.words]

    def with_paths(
        self, change: Callable[[Any], Any], kinds: tuple[Kind, ...] = READ + WRITTEN
    ) -> Self:
        changed: dict[str, Any] = {}
        for option in self.path_options(kinds):
            if paths := self.values_of(option):
                paths = tuple(p if p in option.kind.words else change(p) for p in paths)
                changed[option.name] = paths if option.many else paths[0]
        return type(self)(**vars(self) | changed)
