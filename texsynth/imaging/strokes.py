"""Strokes that a user paints over a picture, to say what to remove and what to keep."""

from typing import Any

import numpy as np

from texsynth.errors import InputError
from texsynth.imaging.masks import as_mask, check_fit, is_photograph
from texsynth.imaging.morphology import without_thin
from texsynth.imaging.pictures import alpha_of, colour_of, full_scale, samples_of

UNPAINTED, KEEP, REMOVE = -1, 0, 1

_PURE = 0.3  # Of white: how near a paint's channels are to none or full, even through JPEG.
_CHANGED = 0.15  # Of white: a copy of the picture differs by less where it is not painted.
_MOST_PAINT = 0.3  # Share of a copy. One that differs more is another photograph.


def as_strokes(strokes: Any, picture: np.ndarray, name: str) -> np.ndarray:
    """Labels (H, W) from white or red paint, to remove, and black, green or blue paint, to keep.

    The paint lies on a transparent layer, on a plain background or on a copy of the `picture`.
    Signed integers are labels already, and booleans mark only what to remove.
    """
    array = samples_of(strokes)
    check_fit(array, picture.shape, name)
    if array.dtype.kind == "i" and array.ndim == 2:
        return np.sign(array).astype(np.int8)
    if array.dtype.kind in "bi" or (array.ndim == 2 and array.max() == 1):
        return np.where(as_mask(array, picture.shape, name), REMOVE, UNPAINTED).astype(np.int8)
    colour = _shares(array)
    reddest, greenest = colour[..., 0], colour[..., 1 % colour.shape[2]]
    bluest = colour[..., -1]
    is_white = colour.min(axis=2) > 1 - _PURE
    is_red = reddest - greenest > _PURE
    is_cool = np.maximum(greenest, bluest) - reddest > _PURE
    labels = np.select(
        [~_painted(array, colour, picture, name), is_white | is_red, is_cool],
        [UNPAINTED, REMOVE, KEEP],
        np.where(colour.max(axis=2) < _PURE, KEEP, UNPAINTED),
    )
    return labels.astype(np.int8)


def _shares(samples: np.ndarray) -> np.ndarray:
    return np.nan_to_num(colour_of(samples) / np.float32(full_scale(samples.dtype)))


def _painted(array: np.ndarray, colour: np.ndarray, picture: np.ndarray, name: str) -> np.ndarray:
    alpha = alpha_of(array)
    if alpha is not None and not (opaque := alpha > alpha.max() / 2).all():
        return opaque
    paper = np.median(colour[::4, ::4], axis=(0, 1))
    on_paper, on_copy = (
        np.abs(colour - ground).max(axis=2) > _CHANGED for ground in (paper, _shares(picture))
    )
    if on_copy.mean() < min(on_paper.mean(), _MOST_PAINT):
        return without_thin(on_copy, 1)  # JPEG rings round the paint.
    if is_photograph(colour[::4, ::4].max(axis=2)):
        raise InputError(
            "looks like a photograph, not strokes: paint on a transparent layer, "
            "in red on what to remove and in green on what to keep",
            name,
        )
    return on_paper
