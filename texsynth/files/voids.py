"""Where a picture has no data: a no-data value, NaN and a mask band all mean the same."""

import functools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from texsynth.files.metadata import Picture
from texsynth.imaging.pictures import alpha_of, colour_of, with_data


def with_void(picture: Picture) -> Picture:
    """Add to any void from a mask band the pixels whose values say that they have no data."""
    marks = [] if picture.void is None else [picture.void]
    if picture.metadata.storage.no_data is not None:
        marks.append(_at_no_data(picture))
    alpha = alpha_of(picture.pixels)
    for channel in _channels(picture) + ([] if alpha is None else [alpha]):
        if channel.dtype.kind == "f":
            marks.append(~with_data(channel))
    void = _any(marks) if marks else None
    return replace(picture, void=void if void is not None and void.any() else None)


def without_false_voids(picture: Picture) -> Picture:
    """Move by the least step each real sample that happens to equal the no-data value."""
    no_data = picture.metadata.storage.no_data
    if no_data is None:
        return picture
    false = _at_no_data(picture)
    if picture.void is not None:
        false &= ~picture.void
    if not false.any():
        return picture
    bands = tuple(band.copy() for band in picture.bands)
    picture = replace(picture, pixels=picture.pixels.copy(), bands=bands)
    for channel in _channels(picture):
        inwards, kind = -1 if no_data > 0 else 1, channel.dtype.type
        beside = no_data + inwards
        if channel.dtype.kind == "f":
            beside = np.nextafter(kind(no_data), kind(inwards * np.inf))
        channel[false & (channel == no_data)] = beside
    return picture


def _at_no_data(picture: Picture) -> np.ndarray:
    """Pure red has zeros but is a colour. A float such as -9999 is no value in any channel."""
    no_data = picture.metadata.storage.no_data
    with np.errstate(over="ignore"):
        equal = [channel == no_data for channel in _channels(picture)]
    is_colour = no_data in (0, 1) or picture.pixels.dtype.kind == "u"
    return functools.reduce(np.logical_and, equal) if is_colour else _any(equal)


def _channels(picture: Picture) -> list[np.ndarray]:
    return [*np.moveaxis(colour_of(picture.pixels), 2, 0), *picture.bands]


def _any(masks: Iterable[np.ndarray]) -> np.ndarray:
    return functools.reduce(np.logical_or, masks)
