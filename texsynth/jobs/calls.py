"""How each task is called: its files are read and checked first, and the work is a step apart."""

import contextlib
import functools
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import texsynth
from texsynth.errors import InputError
from texsynth.files.atomic import check_writable
from texsynth.files.metadata import Metadata, Picture
from texsynth.files.reading import read_mask
from texsynth.files.writing import check_output
from texsynth.imaging.pictures import Encoding, Source, alpha_of, colour_of
from texsynth.jobs.holes import marked
from texsynth.jobs.job import Job, Progress
from texsynth.jobs.layers import Layers, Planes
from texsynth.jobs.loading import load, load_map, load_sources, usable
from texsynth.jobs.settings import (
    DrawBasis,
    Fill,
    PictureSettings,
    Retarget,
    SuperResolve,
    Synthesize,
    WithMaps,
)
from texsynth.options.values import NO_MASK
from texsynth.synthesis.result import Result


@dataclass(frozen=True)
class Made:
    result: Result
    pictures: dict[str, Picture]  # By path, as are the rest.
    stages: dict[str, Picture] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    hole: np.ndarray | None = None


Work = Callable[[Progress | None], Made]


@functools.singledispatch
def prepare(settings: PictureSettings, job: Job) -> Work:
    """Read the inputs, check the outputs, and return the work that remains."""
    raise NotImplementedError(settings.task)


@prepare.register
def _super_resolve(settings: SuperResolve, job: Job) -> Work:
    low = load(settings.input)
    outputs = {settings.output: low, **_companions(settings, low)}
    least = tuple(int(side * (settings.scale or 1)) for side in low.pixels.shape[:2])
    _check_outputs(outputs, settings.size or least)
    if settings.confidence:
        check_output(
            settings.confidence, Picture(np.zeros((1, 1), np.uint8)), settings.size or least
        )
    sources = load_sources(settings, job, low)
    views = [load(path, like=low).pixels for path in settings.view]
    names, maps = _maps(outputs.values())

    def work(progress: Progress | None) -> Made:
        with _naming_files(settings.input, source=settings.source, view=settings.view, map=names):
            result = texsynth.super_resolve(
                low.pixels,
                sources,
                views=views,
                also=maps,
                progress=progress,
                **settings.arguments(),
            )
        pictures = _rebuilt(outputs, result, Layers.enlarged)
        if settings.confidence and result.confidence is not None:
            pictures[settings.confidence] = Picture(result.confidence)
        return Made(_with_named_sources(result, settings.source), pictures)

    return work


@prepare.register
def _fill(settings: Fill, job: Job) -> Work:
    image = load(settings.input)
    hole, given = marked(settings.hole, image), image.picture
    if hole is None and alpha_of(image.pixels) is None:
        raise InputError(f"{settings.input} has no transparent pixels: give --mask or --hole-color")
    like = replace(given, pixels=colour_of(given.pixels)) if hole is None else given
    check_output(settings.output, like)
    if settings.debug_dir:
        check_writable(os.path.join(settings.debug_dir, "stage.png"))
    companions = _companions(settings, image)
    _check_outputs(companions, given.pixels.shape)
    outputs = {settings.output: image, **companions}
    names, maps = _maps(outputs.values(), lambda layers: layers.planes_to_fill)
    avoided = [each.picture.void for each in companions.values() if each.picture.void is not None]
    if settings.avoid:
        avoided.append(read_mask(settings.avoid, given.pixels.shape, settings.input))
    sources = load_sources(settings, job, image)

    def work(progress: Progress | None) -> Made:
        fill = functools.partial(
            texsynth.fill_holes,
            image.pixels,
            hole,
            avoid=np.logical_or.reduce(avoided) if avoided else None,
            **settings.arguments(),
        )
        trace = bool(settings.debug_dir)
        with _naming_files(settings.input, source=settings.source, map=names):
            result = fill(
                sources=sources, also=[] if sources else maps, trace=trace, progress=progress
            )
            if sources and maps:
                note = "The data channels were filled from the picture alone, not from a source."
                result = replace(result, maps=fill(also=maps).maps, notes=(*result.notes, note))
        if settings.hole_color and hole is not None and not hole.any():
            result = replace(
                result, notes=("No hole has that colour, so the picture is unchanged.",)
            )
        stages = {
            os.path.join(settings.debug_dir or "", f"{name}.png"): Picture(stage)
            for name, stage in result.stages.items()
        }
        pictures = _rebuilt(outputs, result, Layers.filled)
        return Made(_with_named_sources(result, settings.source), pictures, stages, hole=hole)

    return work


@prepare.register
def _synthesize(settings: Synthesize, job: Job) -> Work:
    first, count = load(settings.input), settings.example_count()
    pictures = [first, *(load(path, like=first) for path in settings.examples)]
    sets = [  # Each example, followed by its maps.
        [picture, *(load_map(path, picture) for path in settings.also[number::count])]
        for number, picture in enumerate(pictures)
    ]
    outputs = dict(zip((settings.output, *settings.also_output), sets[0], strict=True))
    _check_outputs(outputs, settings.size)
    for own in sets[1:]:
        for layers, like in zip(own, sets[0], strict=True):
            if len(layers.planes) != len(like.planes):
                raise InputError(
                    f"{layers.name} and {like.name} differ in their bands: save them alike"
                )
    examples = [
        Source(picture.pixels, usable(picture, mask, *own))
        for (picture, *own), mask in zip(sets, settings.mask or [NO_MASK] * count, strict=True)
    ]
    names, maps = zip(*map(_maps, sets), strict=True)
    by_kind = [name for kind in zip(*names, strict=True) for name in kind]

    def work(progress: Progress | None) -> Made:
        with _naming_files(settings.input, example=[each.name for each in pictures], map=by_kind):
            result = texsynth.synthesize(
                examples,
                also=list(zip(*maps, strict=True)),
                progress=progress,
                **settings.arguments(),
            )
        return Made(result, _rebuilt(outputs, result, Layers.grown))

    return work


@prepare.register
def _retarget(settings: Retarget, job: Job) -> Work:
    image = load(settings.input)
    outputs = {settings.output: image, **_companions(settings, image)}
    _check_outputs(outputs, settings.size or (1, 1))
    names, maps = _maps(outputs.values(), lambda layers: layers.planes_to_fill)

    def work(progress: Progress | None) -> Made:
        with _naming_files(settings.input, map=names):
            result = texsynth.retarget(
                image.pixels, also=maps, progress=progress, **settings.arguments()
            )
        return Made(result, _rebuilt(outputs, result, Layers.moved))

    return work


@prepare.register
def _draw_basis(settings: DrawBasis, job: Job) -> Work:
    picture = load(settings.input)
    for path in job.outputs:
        check_writable(path)
    colour, mask = colour_of(picture.pixels), usable(picture, settings.mask)

    def work(progress: Progress | None) -> Made:
        from texsynth.experiments.eigenpatches import draw_basis  # Matplotlib is slow to import.

        with _naming_files(settings.input):
            basis = texsynth.subwindow.pca(
                Encoding.of(colour, "it", mask).decode(colour), weights=mask, **settings.arguments()
            )
        files = {}
        if settings.save:
            basis.save(archive := io.BytesIO())
            files[settings.save] = archive.getvalue()
        figure = Picture(
            draw_basis(basis), Metadata(exif=picture.picture.metadata.exif.only_credits())
        )
        return Made(Result(figure.pixels), {settings.output: figure}, files=files)

    return work


def _companions(settings: WithMaps, picture: Layers) -> dict[str, Layers]:
    """A picture's maps, by the paths of their results."""
    pairs = zip(settings.also, settings.also_output, strict=True)
    return {to: load_map(path, picture) for path, to in pairs}


def _maps(
    pictures: Iterable[Layers], planes: Callable[[Layers], Any] = lambda layers: layers.planes
) -> tuple[list[str], list[np.ndarray]]:
    """Every plane but the first picture's own pixels: the names of their files, and the planes."""
    named = [(layers.name, plane) for layers in pictures for plane in planes(layers)][1:]
    return [name for name, _ in named], [plane for _, plane in named]


def _rebuilt(
    outputs: dict[str, Layers], result: Result, rebuild: Callable[[Layers, Planes], Picture]
) -> dict[str, Picture]:
    planes = iter((result.image, *result.maps))
    return {path: rebuild(layers, planes) for path, layers in outputs.items()}


def _check_outputs(outputs: dict[str, Layers], shape: tuple[int, ...]) -> None:
    for path, layers in outputs.items():
        check_output(path, layers.picture, shape)


@contextlib.contextmanager
def _naming_files(picture: str, **paths: Sequence[str]) -> Iterator[None]:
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


def _with_named_sources(result: Result, paths: Sequence[str]) -> Result:
    """A note tells of at most one source, by its number."""

    def named(note: str) -> str:
        for number, path in reversed(list(enumerate(paths, 1))):  # 12 before 1.
            for word in "Source", "source":
                if f"{word} {number}" in note:
                    return note.replace(f"{word} {number}", f"{word} {path}")
        return note

    return replace(result, notes=tuple(map(named, result.notes)))
