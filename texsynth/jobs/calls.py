"""How each task is called: its files are read and checked first, and the work is a step apart."""

import functools
import io
import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

import texsynth
from texsynth.defaults import AUTO
from texsynth.errors import InputError
from texsynth.files.atomic import check_writable
from texsynth.files.formats import output_format
from texsynth.files.metadata import Metadata, Picture
from texsynth.files.writing import check_output
from texsynth.imaging.lens import equivalent_focal_length
from texsynth.imaging.pictures import Encoding, alpha_of, colour_of
from texsynth.jobs.calling import (
    Made,
    Work,
    check_outputs,
    companions_of,
    maps_of,
    naming_files,
    rebuilt,
    with_named_sources,
)
from texsynth.jobs.common_settings import PictureSettings
from texsynth.jobs.holes import avoided, marked, with_clutter
from texsynth.jobs.job import Job, Progress
from texsynth.jobs.layers import Layers
from texsynth.jobs.loading import load, load_map, load_sources, source_of, usable
from texsynth.jobs.settings import (
    DrawBasis,
    Fill,
    FindClutter,
    Rectify,
    Retarget,
    SuperResolve,
    Synthesize,
)
from texsynth.options.values import NO_MASK
from texsynth.synthesis.result import Result


@functools.singledispatch
def prepare(settings: PictureSettings, job: Job) -> Work:
    """Read the inputs, check the outputs, and return the work that remains."""
    raise NotImplementedError(settings.task)


@prepare.register
def _super_resolve(settings: SuperResolve, job: Job) -> Work:
    low = load(settings.input)
    outputs = {settings.output: low, **companions_of(settings, low)}
    least = tuple(int(side * (settings.scale or 1)) for side in low.pixels.shape[:2])
    check_outputs(outputs, settings.size or least)
    if settings.confidence:
        check_output(
            settings.confidence, Picture(np.zeros((1, 1), np.uint8)), settings.size or least
        )
    sources = load_sources(settings, job, low)
    views = [load(path, like=low).pixels for path in settings.view]
    names, maps = maps_of(outputs.values())

    def work(progress: Progress | None) -> Made:
        with naming_files(settings.input, source=settings.source, view=settings.view, map=names):
            result = texsynth.super_resolve(
                low.pixels,
                sources,
                views=views,
                also=maps,
                progress=progress,
                **settings.arguments(),
            )
        pictures = rebuilt(outputs, result, Layers.enlarged)
        if settings.confidence and result.confidence is not None:
            pictures[settings.confidence] = Picture(result.confidence)
        return Made(with_named_sources(result, settings.source), pictures)

    return work


@prepare.register
def _fill(settings: Fill, job: Job) -> Work:
    image = load(settings.input)
    hole, given = marked(settings.hole, image), image.picture
    only_alpha = hole is None and settings.mask != AUTO
    if only_alpha and alpha_of(image.pixels) is None:
        raise InputError(f"{settings.input} has no transparent pixels: give --mask or --hole-color")
    ends_opaque = only_alpha or settings.transparent
    like = replace(given, pixels=colour_of(given.pixels)) if ends_opaque else given
    check_output(settings.output, like)
    if settings.debug_dir:
        check_writable(os.path.join(settings.debug_dir, "stage.png"))
    companions = companions_of(settings, image)
    check_outputs(companions, given.pixels.shape)
    outputs = {settings.output: image, **companions}
    names, maps = maps_of(outputs.values(), lambda layers: layers.planes_to_fill)
    barred = [avoided(settings.hole, image), *(each.picture.void for each in companions.values())]
    avoid = functools.reduce(np.logical_or, some) if (some := _given(barred)) else None
    sources = load_sources(settings, job, image)

    def work(progress: Progress | None) -> Made:
        filled = with_clutter(hole, settings.mask, image)
        # Given as auto, a mask brings the classes that guide the fill.
        by_name = settings.mask == AUTO and not settings.hole_color
        fill = functools.partial(
            texsynth.fill_holes,
            image.pixels,
            AUTO if by_name else filled,
            avoid=AUTO
            if settings.avoid == AUTO and avoid is None
            else with_clutter(avoid, settings.avoid, image),
            transparent=by_name and settings.transparent,
            **settings.arguments(),
        )
        trace = bool(settings.debug_dir)
        with naming_files(settings.input, source=settings.source, map=names):
            result = fill(
                sources=sources, also=[] if sources else maps, trace=trace, progress=progress
            )
            if sources and maps:
                note = "The data channels were filled from the picture alone, not from a source."
                result = replace(result, maps=fill(also=maps).maps, notes=(*result.notes, note))
        if settings.hole_color and filled is not None and not filled.any():
            result = replace(
                result, notes=("No hole has that colour, so the picture is unchanged.",)
            )
        stages = {
            os.path.join(settings.debug_dir or "", f"{name}.png"): Picture(stage)
            for name, stage in result.stages.items()
        }
        pictures = rebuilt(outputs, result, Layers.filled)
        return Made(with_named_sources(result, settings.source), pictures, stages, hole=filled)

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
    check_outputs(outputs, settings.size)
    for own in sets[1:]:
        for layers, like in zip(own, sets[0], strict=True):
            if len(layers.planes) != len(like.planes):
                raise InputError(
                    f"{layers.name} and {like.name} differ in their bands: save them alike"
                )
    examples = [
        source_of(picture.pixels, usable(picture, mask, *own), auto=mask == AUTO)
        for (picture, *own), mask in zip(sets, settings.mask or [NO_MASK] * count, strict=True)
    ]
    names, maps = zip(*map(maps_of, sets), strict=True)
    by_kind = [name for kind in zip(*names, strict=True) for name in kind]

    def work(progress: Progress | None) -> Made:
        with naming_files(settings.input, example=[each.name for each in pictures], map=by_kind):
            result = texsynth.synthesize(
                examples,
                also=list(zip(*maps, strict=True)),
                progress=progress,
                **settings.arguments(),
            )
        return Made(result, rebuilt(outputs, result, Layers.grown))

    return work


@prepare.register
def _retarget(settings: Retarget, job: Job) -> Work:
    image = load(settings.input)
    outputs = {settings.output: image, **companions_of(settings, image)}
    check_outputs(outputs, settings.size or (1, 1))
    names, maps = maps_of(outputs.values(), lambda layers: layers.planes_to_fill)

    def work(progress: Progress | None) -> Made:
        with naming_files(settings.input, map=names):
            result = texsynth.retarget(
                image.pixels, also=maps, progress=progress, **settings.arguments()
            )
        return Made(result, rebuilt(outputs, result, Layers.moved))

    return work


@prepare.register
def _find_clutter(settings: FindClutter, job: Job) -> Work:
    from texsynth.tasks.mask import read_examples, segment  # OpenCV is slow to import.

    image, paths = load(settings.input), settings.example
    naming = functools.partial(
        naming_files, settings.input, example=paths[::2], strokes=paths[1::2]
    )
    pixels = [load(path).pixels for path in paths]
    examples = list(zip(pixels[::2], pixels[1::2], strict=True))
    with naming():
        read_examples(examples)
    white = np.uint8(255) if "uint8" in output_format(settings.output).depths else np.float16(1)
    check_output(settings.output, Picture(np.full((1, 1), white)), image.pixels.shape)

    def work(progress: Progress | None) -> Made:
        with naming():
            found = segment(image.pixels, examples)
        mask = Picture(found.mask * white, image.picture.metadata.for_mask())
        result = Result(mask.pixels, doubt=found.doubt, notes=(found.summary,))
        return Made(result, {settings.output: mask})

    return work


@prepare.register
def _rectify(settings: Rectify, job: Job) -> Work:
    image = load(settings.input)
    outputs = {settings.output: image, **companions_of(settings, image)}
    check_outputs(outputs, (1, 1))
    names, maps = maps_of(outputs.values(), lambda layers: layers.planes_to_fill)
    tags = {tag: entry.value for tag, entry in image.picture.metadata.exif.camera.items()}
    lens = settings.focal_length or equivalent_focal_length(tags, image.pixels.shape)

    def work(progress: Progress | None) -> Made:
        with naming_files(settings.input, map=names):
            result = texsynth.rectify(
                image.pixels, also=maps, focal_length=lens, **settings.arguments()
            )
        return Made(result, rebuilt(outputs, result, Layers.rectified))

    return work


@prepare.register
def _draw_basis(settings: DrawBasis, job: Job) -> Work:
    picture = load(settings.input)
    for path in job.outputs:
        check_writable(path)
    colour, mask = colour_of(picture.pixels), usable(picture, settings.mask)

    def work(progress: Progress | None) -> Made:
        from texsynth.experiments.eigenpatches import draw_basis  # Matplotlib is slow to import.

        with naming_files(settings.input):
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


def _given(masks: Iterable[np.ndarray | None]) -> list[np.ndarray]:
    return [mask for mask in masks if mask is not None]
