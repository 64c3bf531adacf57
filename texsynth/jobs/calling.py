"""What the calls of all tasks share: maps going in, pictures coming out, and files in messages."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from texsynth.errors import InputError
from texsynth.files.metadata import Picture
from texsynth.files.writing import check_output
from texsynth.jobs.common_settings import WithMaps
from texsynth.jobs.job import Progress
from texsynth.jobs.layers import Layers, Planes
from texsynth.jobs.loading import load_map
from texsynth.synthesis.result import Result


@dataclass(frozen=True)
class Made:
    result: Result
    pictures: dict[str, Picture]  # By path, as are the rest.
    stages: dict[str, Picture] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    hole: np.ndarray | None = None


Work = Callable[[Progress | None], Made]


def companions_of(settings: WithMaps, picture: Layers) -> dict[str, Layers]:
    """A picture's maps, by the paths of their results."""
    pairs = zip(settings.also, settings.also_output, strict=True)
    return {to: load_map(path, picture) for path, to in pairs}


def maps_of(
    pictures: Iterable[Layers], planes: Callable[[Layers], Any] = lambda layers: layers.planes
) -> tuple[list[str], list[np.ndarray]]:
    """Every plane but the first picture's own pixels: the names of their files, and the planes."""
    named = [(layers.name, plane) for layers in pictures for plane in planes(layers)][1:]
    return [name for name, _ in named], [plane for _, plane in named]


def rebuilt(
    outputs: dict[str, Layers], result: Result, rebuild: Callable[[Layers, Planes], Picture]
) -> dict[str, Picture]:
    planes = iter((result.image, *result.maps))
    return {path: rebuild(layers, planes) for path, layers in outputs.items()}


def check_outputs(outputs: dict[str, Layers], shape: tuple[int, ...]) -> None:
    for path, layers in outputs.items():
        check_output(path, layers.picture, shape)


@contextlib.contextmanager
def naming_files(picture: str, **paths: Sequence[str]) -> Iterator[None]:
    """A task knows only arrays, and numbers those of each kind, but errors should name files."""
    names: dict[str | None, str] = {
        f"{kind} {number}": f"{kind} {path}"
        for kind in paths
        for number, path in enumerate(paths[kind], 1)
    }
    try:
        yield
    except InputError as error:
        named = InputError(error.problem, names.get(error.subject, error.subject))
        raise InputError(f"{picture}: {named}") from error


def with_named_sources(result: Result, paths: Sequence[str]) -> Result:
    """A note tells of at most one source, by its number."""

    def named(note: str) -> str:
        for number, path in reversed(list(enumerate(paths, 1))):  # 12 before 1.
            for word in "Source", "source":
                if f"{word} {number}" in note:
                    return note.replace(f"{word} {number}", f"{word} {path}")
        return note

    return replace(result, notes=tuple(map(named, result.notes)))
