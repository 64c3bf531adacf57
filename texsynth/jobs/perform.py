"""One job from its files to its files. Every interface and every runner ends up here."""

import contextlib
import functools
import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

import texsynth
from texsynth.errors import InputError
from texsynth.files.atomic import check_writable, write_files
from texsynth.files.metadata import Metadata, Picture
from texsynth.files.reading import read_mask, read_picture
from texsynth.files.writing import check_output, losses, picture_files
from texsynth.imaging.pictures import Encoding, colour_of
from texsynth.jobs.conflicts import check_unplanned
from texsynth.jobs.job import Job, Outcome, Progress, Study
from texsynth.jobs.loading import (
    load_alike,
    load_hole,
    load_map,
    load_placed_sources,
    load_sources,
    with_mask,
)
from texsynth.jobs.preview import preview
from texsynth.jobs.settings import DrawBasis, Fill, PictureSettings, SuperResolve, Synthesize
from texsynth.jobs.values import NO_MASK
from texsynth.synthesis.result import Result


@dataclass(frozen=True)
class _Made:
    result: Result
    metadata: Metadata
    others: dict[str, Picture] = field(default_factory=dict)  # By path, as are the files.
    files: dict[str, bytes] = field(default_factory=dict)
    hole: np.ndarray | None = None
    stages: dict[str, Picture] = field(default_factory=dict)


def perform(job: Job, progress: Progress | None) -> Outcome:
    """Check the outputs, do the work, then write all of its files or none."""
    if isinstance(job.settings, Study):
        return _study(job.settings, progress)
    settings = job.settings
    picture = read_picture(settings.input)
    made = _make(settings, picture, progress)
    check_unplanned(job, made.stages)
    if job.preview:
        small = preview(picture.pixels, made.result.image, made.hole)
        write_files({job.preview: small}, durable=False)
    del picture  # An atlas need not be in memory twice while it is encoded.
    pictures = {
        **made.others,
        **made.stages,
        settings.output: Picture(made.result.image, made.metadata),
    }
    files, lost = dict(made.files), []
    for path, output in pictures.items():
        files |= picture_files(path, output.pixels, output.metadata)
        lost += losses(path, output.pixels, output.metadata)
    write_files(files)
    notes = tuple(_with_file_names(note, settings) for note in made.result.notes)
    return Outcome(None, tuple(files), notes, tuple(lost), float(made.result.doubt))


@functools.singledispatch
def _make(settings: PictureSettings, picture: Picture, progress: Progress | None) -> _Made:
    raise NotImplementedError(settings.task)


@_make.register
def _super_resolve(settings: SuperResolve, picture: Picture, progress: Progress | None) -> _Made:
    low = picture.pixels
    least = tuple(int(side * (settings.scale or 1)) for side in low.shape[:2])
    check_output(settings.output, low, settings.size or least)
    if settings.confidence:
        check_output(settings.confidence, np.zeros((1, 1), np.uint8), settings.size or least)
    sources = load_placed_sources(settings, picture)
    views = [load_alike(path, picture.metadata.profile) for path in settings.view]
    with _naming_files(settings):
        result = texsynth.super_resolve(
            low,
            sources,
            scale=settings.scale,
            shape=settings.size,
            views=views,
            tileable=settings.tileable,
            window=settings.window,
            quality=settings.quality,
            seed=settings.seed,
            progress=progress,
        )
    down, across = (result.image.shape[axis] / low.shape[axis] for axis in (0, 1))
    others = {}
    if settings.confidence and result.confidence is not None:
        others[settings.confidence] = Picture(result.confidence)
    return _Made(result, picture.metadata.scaled(across, down), others)


@_make.register
def _fill(settings: Fill, picture: Picture, progress: Progress | None) -> _Made:
    image, hole = picture.pixels, load_hole(settings, picture)
    check_output(settings.output, colour_of(image) if hole is None else image)
    if settings.debug_dir:
        check_writable(os.path.join(settings.debug_dir, "stage.png"))
    maps = [load_map(path, image.shape, settings.input) for path in settings.also]
    _check_maps(settings.also_output, maps, image.shape)
    avoid = read_mask(settings.avoid, image.shape, settings.input) if settings.avoid else None
    sources = load_placed_sources(settings, picture)
    with _naming_files(settings):
        result = texsynth.fill_holes(
            image,
            hole,
            sources=sources,
            avoid=avoid,
            corners=settings.corners,
            grow=settings.grow,
            also=[companion.pixels for companion in maps],
            trace=bool(settings.debug_dir),
            window=settings.window,
            quality=settings.quality,
            seed=settings.seed,
            progress=progress,
        )
    if settings.hole_color and hole is not None and not hole.any():
        result = replace(result, notes=("No hole has that colour, so the picture is unchanged.",))
    filled = map(Picture, result.maps, (companion.metadata for companion in maps))
    others = dict(zip(settings.also_output, filled, strict=True))
    stages = {
        os.path.join(settings.debug_dir or "", f"{name}.png"): Picture(stage)
        for name, stage in result.stages.items()
    }
    return _Made(result, picture.metadata, others, hole=hole, stages=stages)


@_make.register
def _synthesize(settings: Synthesize, picture: Picture, progress: Progress | None) -> _Made:
    check_output(settings.output, picture.pixels, settings.size)
    names, count = (settings.input, *settings.examples), settings.example_count()
    first_mask, *masks = settings.mask or (NO_MASK,)
    examples = [
        with_mask(picture.pixels, settings.input, first_mask),
        *load_sources(settings.examples, masks, picture),
    ]
    maps = [
        load_map(path, np.asarray(examples[number % count].image).shape, names[number % count])
        for number, path in enumerate(settings.also)
    ]
    _check_maps(settings.also_output, maps[::count], settings.size)
    planes = [companion.pixels for companion in maps]
    kinds = [planes[start : start + count] for start in range(0, len(planes), count)]
    with _naming_files(settings):
        result = texsynth.synthesize(
            examples if count > 1 else examples[0],
            settings.size,
            tileable=settings.tileable,
            keep_at=settings.keep_at,
            also=kinds if count > 1 else planes,
            quality=settings.quality,
            seed=settings.seed,
            progress=progress,
        )
    grown = map(Picture, result.maps, (first.metadata.unplaced() for first in maps[::count]))
    others = dict(zip(settings.also_output, grown, strict=True))
    return _Made(result, picture.metadata.unplaced(), others)


@_make.register
def _draw_basis(settings: DrawBasis, picture: Picture, progress: Progress | None) -> _Made:
    from texsynth.experiments.eigenpatches import draw_basis  # Matplotlib is slow to import.

    for path in filter(None, (settings.output, settings.save)):
        check_writable(path)
    colour = colour_of(picture.pixels)
    mask = read_mask(settings.mask, colour.shape, settings.input) if settings.mask else None
    with _naming_files(settings):
        basis = texsynth.subwindow.pca(
            Encoding.of(colour, "it", mask).decode(colour),
            settings.window,
            settings.components,
            step=settings.step,
            weights=mask,
            method=settings.method,
        )
    files = {}
    if settings.save:
        basis.save(archive := io.BytesIO())
        files[settings.save] = archive.getvalue()
    return _Made(Result(draw_basis(basis)), Metadata(), files=files)


def _study(study: Study, progress: Progress | None) -> Outcome:
    from texsynth.experiments import EXPERIMENTS

    check_writable(os.path.join(study.output, "config.yaml"))
    experiment = EXPERIMENTS[study.task]
    report = experiment.run(study.settings, Path(study.output), progress or (lambda share: None))
    return Outcome(
        "; ".join(report.failures) or None, tuple(map(str, report.files)), report.summary
    )


def _check_maps(outputs: Sequence[str], maps: Sequence[Picture], shape: tuple[int, ...]) -> None:
    for path, companion in zip(outputs, maps, strict=True):
        check_output(path, companion.pixels, shape)


@contextlib.contextmanager
def _naming_files(settings: PictureSettings) -> Iterator[None]:
    """A task knows only arrays, but its errors should name files."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{settings.input}: {_with_file_names(str(error), settings)}") from error


def _with_file_names(text: str, settings: PictureSettings) -> str:
    names = {
        "source": getattr(settings, "source", ()),
        "view": getattr(settings, "view", ()),
        "example": (settings.input, *getattr(settings, "examples", ())),
        "map": getattr(settings, "also", ())[:: 1 + len(getattr(settings, "examples", ()))],
    }

    def file_name(match: re.Match[str]) -> str:
        paths, index = names[match[1].lower()], int(match[2]) - 1
        return f"{match[1]} {paths[index]}" if 0 <= index < len(paths) else match[0]

    return re.sub(rf"(?i)\b({'|'.join(names)}) (\d+)\b", file_name, text)
