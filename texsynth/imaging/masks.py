"""Masks as users make them, as boolean arrays."""

import functools
from typing import Any

import numpy as np
from PIL import Image

from texsynth.errors import InputError
from texsynth.imaging.pictures import alpha_of, colour_of, samples_of, size_text

_MAX_LABEL = 15  # Whole numbers this small are labels, not shades of grey.
_SHADES = 32  # A mask lies mostly in two of so many, even through JPEG; a photograph spreads out.
_MOST_COLOURS = 32  # Of labels. Soft edges and JPEG make more.
_FLAT_SHARE = 0.8  # Of a mask is black or marked; the rest is soft edges.
_SURVEY_SIDE = 256  # Samples along a side that suffice to tell what kind of mask this is.


def as_mask(
    mask: Any, shape: tuple[int, ...], name: str, picture: str = "its picture"
) -> np.ndarray:
    """True where `mask` is marked. It must be as large as a picture of `shape`.

    Marked means brighter than half of the brightest mark, or, on a transparent layer, more than
    half as opaque as the most opaque stroke. Labels in a few flat colours all count, however dark.
    A boolean array comes back uncopied.
    """
    array = samples_of(mask)
    check_fit(array, shape, name, picture)
    if array.dtype == bool:
        return array if array.ndim == 2 else colour_of(array).max(axis=2)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError("has NaN or infinite values: make them 0 or 1", name)
    colour, alpha = colour_of(array), alpha_of(array)
    if alpha is None or (painted := _above_half(alpha, alpha.max())).all():
        return _bright(colour, name)
    return _bright(colour, name) & painted if _is_white_on_black(colour, painted) else painted


def check_fit(
    array: np.ndarray, shape: tuple[int, ...], name: str, picture: str = "its picture"
) -> None:
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise InputError("is not a mask: give a (height, width) array or a picture", name)
    if array.shape[:2] != shape[:2]:
        raise InputError(
            f"is {size_text(array.shape)} but {picture} is {size_text(shape)}: "
            "make the mask the same size",
            name,
        )


def _above_half(values: np.ndarray, peak: Any) -> np.ndarray:
    if values.dtype.kind == "f":
        return values > max(peak / 2, 0)
    return values > (peak // 2 if peak > _MAX_LABEL else 0)


def _bright(colour: np.ndarray, name: str) -> np.ndarray:
    if (labelled := _labels(colour)) is not None:
        return labelled
    peak = colour.max()
    if is_photograph(_survey(colour).max(axis=2)):
        raise InputError(
            "looks like a photograph, not a mask: "
            "paint in white on black, or on a transparent layer",
            name,
        )
    channels = [_above_half(channel, peak) for channel in np.moveaxis(colour, 2, 0)]
    # Red strokes on white show only in green and blue.
    telling = [bright for bright in channels if bright.any() and not bright.all()]
    return functools.reduce(np.logical_or, telling or channels)


def _labels(colour: np.ndarray) -> np.ndarray | None:
    """The marks, if these are a few flat colours on black. On white, that is what is marked."""
    if colour.dtype != np.uint8 or colour.shape[2] != 3:
        return None
    survey = _survey(colour)
    if _count_colours(survey) is None or (counts := _count_colours(colour)) is None:
        return None
    if all(min(each) == max(each) for each in counts):  # Greys are shades, as in one channel.
        return None
    black, white = counts.get((0, 0, 0), 0), counts.get((255, 255, 255), 0)
    channels = np.moveaxis(colour, 2, 0)
    if white > max(black, colour.size / 3 / 2):
        return functools.reduce(np.minimum, channels) == 255
    return functools.reduce(np.maximum, channels) > 0 if black else None


def _count_colours(colour: np.ndarray) -> dict[Any, int] | None:
    counts = Image.fromarray(colour).getcolors(_MOST_COLOURS)
    return None if counts is None else {each: count for count, each in counts}


def is_photograph(shades: np.ndarray) -> bool:
    counts = np.sort(np.histogram(shades.astype(float), _SHADES)[0])
    is_spread = 2 * counts[-2:].sum() < shades.size
    return bool(is_spread and np.count_nonzero(counts) > _MAX_LABEL + 1)


def _is_white_on_black(colour: np.ndarray, painted: np.ndarray) -> bool:
    """Whether this is an ordinary mask that kept the transparent margin of its picture.

    Its marks then lie in the black, while strokes on a layer border on the transparent.
    """
    shades, opaque = _survey(colour).max(axis=2), _survey(painted)
    peak = colour.max(initial=0, where=painted[..., None])
    if not peak > 0 or is_photograph(shades[opaque]):
        return False
    black, marks = opaque & (shades <= peak / _MAX_LABEL), opaque & (shades > peak / 2)
    if 2 * black.sum() > opaque.size:
        return True
    is_flat = (black | marks).sum() > _FLAT_SHARE * opaque.sum()
    if not marks.any():  # They are too thin for the survey.
        return bool(is_flat and black.any())
    return bool(is_flat and _contact(marks, opaque & ~marks) > _contact(marks, ~opaque))


def _contact(one: np.ndarray, other: np.ndarray) -> int:
    """The length of the border between two areas."""
    pairs = (one, other), (other, one), (one.T, other.T), (other.T, one.T)
    return sum(int(np.count_nonzero(first[1:] & second[:-1])) for first, second in pairs)


def _survey(array: np.ndarray) -> np.ndarray:
    down, across = (max(length // _SURVEY_SIDE, 1) for length in array.shape[:2])
    return array[::down, ::across]
