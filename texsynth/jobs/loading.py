"""The files of a job as arrays."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texsynth.errors import InputError
from texsynth.files.colour import in_profile
from texsynth.files.metadata import Picture
from texsynth.files.reading import read_mask, read_picture
from texsynth.imaging.pictures import Source, alpha_of, size_text
from texsynth.jobs.record import stamp
from texsynth.jobs.settings import Fill, WithSources
from texsynth.jobs.values import NO_MASK

# The sources of the last job, so that a shared one is decoded once and memory stays flat.
_recent: dict[tuple[str, str, bytes | None, str], Source] = {}


def load_sources(paths: Sequence[str], masks: Sequence[str], target: Picture) -> list[Source]:
    """Pictures to copy from, read-only and in the target's colour profile."""
    global _recent
    profile = target.metadata.profile
    pairs = itertools.zip_longest(paths, masks, fillvalue=NO_MASK)
    keys = [(path, mask, profile, str([stamp(path), stamp(mask)])) for path, mask in pairs]
    _recent = kept = {key: source for key in keys if (source := _recent.get(key))}
    sources = [kept.get(key) or _source(*key[:3]) for key in keys]
    _recent = dict(zip(keys, sources, strict=True))
    return sources


def load_placed_sources(settings: WithSources, target: Picture) -> list[Source]:
    """The sources, each with any points that say where it lies."""
    sources = load_sources(settings.source, settings.source_mask, target)
    points = settings.source_points or [()] * len(sources)
    return [replace(each, points=own or None) for each, own in zip(sources, points, strict=True)]


def load_alike(path: str, profile: bytes | None) -> np.ndarray:
    """A picture's pixels in another picture's colour profile."""
    picture = read_picture(path)
    return in_profile(picture.pixels, picture.metadata.profile, profile, path)


def with_mask(pixels: np.ndarray, path: str, mask: str) -> Source:
    return Source(pixels, None if mask == NO_MASK else read_mask(mask, pixels.shape, path))


def _source(path: str, mask: str, profile: bytes | None) -> Source:
    pixels = load_alike(path, profile)
    pixels.flags.writeable = False
    return with_mask(pixels, path, mask)


def load_map(path: str, shape: tuple[int, ...], of: str) -> Picture:
    """A companion map. It holds measurements, so its colours are never converted."""
    picture = read_picture(path)
    if picture.pixels.shape[:2] != shape[:2]:
        raise InputError(
            f"{path} is {size_text(picture.pixels.shape)} but {of} is {size_text(shape)}: "
            "make the map the same size"
        )
    return picture


def load_hole(settings: Fill, picture: Picture) -> np.ndarray | None:
    """True where to fill, or None for the transparent pixels."""
    hole = None
    if settings.mask:
        hole = read_mask(settings.mask, picture.pixels.shape, settings.input)
        hole = ~hole if settings.invert_mask else hole
        if hole.all() and not settings.source:
            raise InputError(
                f"{settings.mask} covers everything, which leaves nothing to copy from: "
                "white marks what to fill"
            )
    if settings.hole_color:
        from texsynth.imaging.hole_colour import painted_hole  # SciPy is slow to import.

        painted = painted_hole(picture.pixels, settings.hole_color, lossy=picture.metadata.lossy)
        hole = painted if hole is None else hole | painted
    if hole is None and alpha_of(picture.pixels) is None:
        raise InputError(f"{settings.input} has no transparent pixels: give --mask or --hole-color")
    return hole
