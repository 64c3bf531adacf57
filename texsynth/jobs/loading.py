"""The files of a job as arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from texsynth.defaults import AUTO
from texsynth.errors import InputError
from texsynth.files.colour import in_profile
from texsynth.files.metadata import Picture
from texsynth.files.reading import read_mask, read_picture
from texsynth.files.sides import side_files
from texsynth.imaging.pictures import Source, opaque_within, size_text
from texsynth.jobs.common_settings import Hole, WithSources
from texsynth.jobs.fingerprints import stamp
from texsynth.jobs.holes import unwanted
from texsynth.jobs.job import Job
from texsynth.jobs.layers import Layers
from texsynth.options.values import MASK_OR_NONE, NO_MASK

# The sources of the last job, so that a shared one is decoded once and memory stays flat.
_recent: dict[Any, Source] = {}


def load(path: str, like: Layers | None = None) -> Layers:
    """A picture, in the colour profile of another if that is given."""
    return _in_profile_of(like, Layers(path, read_picture(path)))


def load_map(path: str, of: Layers) -> Layers:
    """A companion map. It holds measurements, so its colours are never converted."""
    picture, shape = read_picture(path), of.picture.pixels.shape
    if picture.pixels.shape[:2] != shape[:2]:
        raise InputError(
            f"{path} is {size_text(picture.pixels.shape)} but {of.name} is {size_text(shape)}: "
            "make the map the same size"
        )
    return Layers(path, picture, is_map=True)


def load_sources(settings: WithSources, job: Job, target: Layers) -> list[Source]:
    """Pictures to copy from, read-only and in the target's colour profile."""
    global _recent
    masks = settings.source_mask or [NO_MASK] * len(settings.source)
    given = [
        (p, m, job.source_holes.get(p, ())) for p, m in zip(settings.source, masks, strict=True)
    ]
    keys = [(*each, target.picture.metadata.profile, _stamps(*each)) for each in given]
    _recent = kept = {key: source for key in keys if (source := _recent.get(key))}
    sources = [kept.get(key) or _source(*key[:3], target) for key in keys]
    _recent = dict(zip(keys, sources, strict=True))
    points = settings.source_points or [()] * len(sources)
    return [replace(each, points=own or None) for each, own in zip(sources, points, strict=True)]


def usable(picture: Layers, mask: str | None, *maps: Layers) -> np.ndarray | None:
    """Where a mask allows copying and there is data to copy; None for everywhere."""
    shape = picture.picture.pixels.shape
    marks = [~each.picture.void for each in (picture, *maps) if each.picture.void is not None]
    if mask and mask not in MASK_OR_NONE.words:
        marks.append(read_mask(mask, shape, picture.name))
    return np.logical_and.reduce(marks) if marks else None


def source_of(pixels: np.ndarray, allowed: np.ndarray | None, *, auto: bool) -> Source:
    """With `auto`, the task leaves out clutter, so what else is barred travels as zero alpha."""
    if not auto:
        return Source(pixels, allowed)
    is_whole = allowed is None or allowed.all()
    return Source(pixels if is_whole else opaque_within(pixels, allowed), AUTO)  # type: ignore[arg-type]


def _stamps(path: str, mask: str, holes: Sequence[Hole]) -> str:
    paths = [path, mask, *side_files(path), *(each for hole in holes for each in hole.paths())]
    return str(list(map(stamp, paths)))


def _source(path: str, mask: str, holes: Sequence[Hole], target: Layers) -> Source:
    source = load(path)
    allowed = usable(source, mask)
    for hole in holes:
        clear = ~unwanted(hole, source)
        allowed = clear if allowed is None else allowed & clear
    pixels = _in_profile_of(target, source).pixels
    pixels.flags.writeable = False
    masks = [mask, *(each for hole in holes for each in (hole.mask, hole.avoid))]
    return source_of(pixels, allowed, auto=AUTO in masks)


def _in_profile_of(like: Layers | None, layers: Layers) -> Layers:
    given = layers.picture
    if like is None or given.metadata.profile == like.picture.metadata.profile:
        return layers
    pixels, *bands = layers.planes
    pixels = in_profile(pixels, given.metadata.profile, like.picture.metadata.profile, layers.name)
    return Layers(layers.name, Picture(pixels, like.picture.metadata, tuple(bands)))
