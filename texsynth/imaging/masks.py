"""Masks as users make them, as boolean arrays."""

import functools
from typing import Any

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.pictures import alpha_of, colour_of, samples_of, size_text

_MAX_LABEL = 15  # Whole numbers this small are labels, not shades of grey.
_SHADES = 32  # A mask lies mostly in two of so many, even through JPEG; a photograph spreads out.
_SURVEY_SIDE = 256  # Samples along a side that suffice to tell what kind of mask this is.


def as_mask(
    mask: Any, shape: tuple[int, ...], name: str, picture: str = "its picture"
) -> np.ndarray:
    """True where `mask` is marked. It must be as large as a picture of `shape`.

    Marked means brighter than half of the brightest mark, or, on a transparent layer, more than
    half as opaque as the most opaque stroke. A boolean array comes back uncopied.
    """
    array = samples_of(mask)
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise InputError(f"{name} is not a mask: give a (height, width) array or a picture")
    if array.shape[:2] != shape[:2]:
        raise InputError(
            f"{name} is {size_text(array.shape)} but {picture} is {size_text(shape)}: "
            "make the mask the same size"
        )
    if array.dtype == bool:
        return array if array.ndim == 2 else colour_of(array).max(axis=2)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name} has NaN or infinite values: make them 0 or 1")
    colour, alpha = colour_of(array), alpha_of(array)
    if alpha is None or (painted := _above_half(alpha, alpha.max())).all():
        return _bright(colour, name)
    return _bright(colour, name) & painted if _is_white_on_black(colour, painted) else painted


def _above_half(values: np.ndarray, peak: Any) -> np.ndarray:
    if values.dtype.kind == "f":
        return values > max(peak / 2, 0)
    return values > (peak // 2 if peak > _MAX_LABEL else 0)


def _bright(colour: np.ndarray, name: str) -> np.ndarray:
    peak = colour.max()
    survey = _survey(colour).max(axis=2)
    counts = np.sort(np.histogram(survey.astype(float), _SHADES)[0])
    if 2 * counts[-2:].sum() < survey.size and np.count_nonzero(counts) > _MAX_LABEL + 1:
        raise InputError(
            f"{name} looks like a photograph, not a mask: "
            "paint in white on black, or on a transparent layer"
        )
    channels = [_above_half(channel, peak) for channel in np.moveaxis(colour, 2, 0)]
    # Red strokes on white show only in green and blue.
    telling = [bright for bright in channels if bright.any() and not bright.all()]
    return functools.reduce(np.logical_or, telling or channels)


def _is_white_on_black(colour: np.ndarray, painted: np.ndarray) -> bool:
    """Whether this is an ordinary mask that kept the transparent margin of its picture."""
    shades = _survey(colour).max(axis=2)[_survey(painted)]
    peak = colour.max(initial=0, where=painted[..., None])
    black = shades <= peak / _MAX_LABEL
    return bool(peak > 0 and 2 * black.sum() > _survey(painted).size)


def _survey(array: np.ndarray) -> np.ndarray:
    down, across = (max(length // _SURVEY_SIDE, 1) for length in array.shape[:2])
    return array[::down, ::across]
