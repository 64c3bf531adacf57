"""Holes that were painted into the picture itself, in one flat colour."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from texsynth.imaging.pictures import colour_of, full_scale, luma

# Distances are in 8-bit levels, in the channel that differs most.
_PAINT = 2  # Rounding in an editor's colour management moves paint this far.
_JPEG_PAINT = 6  # And compression, away from edges.
_JPEG_RINGING = 40  # Near an edge.
_JPEG_BLOCK = 8  # How far ringing reaches, in pixels.
_SHADOW = 12  # Beyond real black lies near-black; beyond paint lies anything.
_SPECK = 64  # Pixels. No one paints a hole this small.
_PANE = 32 * 32  # Nor, up to this size, one that is dwarfed by another.
_DWARFED = 20
_VIVID = 192  # Between its channels. Photographs hold no such colour, so all of it is paint.
_EIGHT_WAYS = np.ones((3, 3), bool)


def painted_hole(image: np.ndarray, colour: Sequence[int], *, lossy: bool = False) -> np.ndarray:
    """True where `image` was painted in an 8-bit RGB `colour`, but not where it really has it.

    Paint comes in large flat areas with a hard edge. The black of a dark window comes in specks,
    or fades into near-black. `lossy` allows for the ringing of JPEG.
    """
    distance = _distance(image, colour)
    hole = distance <= _PAINT
    if lossy:
        flat = ndimage.minimum_filter(distance <= _JPEG_PAINT, _JPEG_BLOCK // 2 + 1)
        ringing = distance <= _JPEG_RINGING
        hole = ndimage.binary_dilation(flat, _EIGHT_WAYS, _JPEG_BLOCK + 2, mask=ringing)
    if max(colour) - min(colour) < _VIVID:
        hole = _hard_edged(hole, distance > (_JPEG_RINGING + _SHADOW if lossy else _SHADOW))
    # Compression smears the paint's colour over the next pixels.
    return ndimage.maximum_filter(hole, 5) if lossy else hole


def _distance(image: np.ndarray, colour: Sequence[int]) -> np.ndarray:
    channels = colour_of(image)
    target = np.array(colour, np.float32)
    target = luma(target[None])[0] if channels.shape[2] == 1 else target
    to_levels = np.float32(255 / full_scale(image.dtype))
    distance = np.zeros(image.shape[:2], np.uint8)
    for channel, level in zip(np.moveaxis(channels, 2, 0), target, strict=True):
        apart = np.fmin(np.abs(channel * to_levels - level), 255)
        np.maximum(distance, apart.astype(np.uint8), out=distance)
    return distance


def _hard_edged(areas: np.ndarray, unlike: np.ndarray) -> np.ndarray:
    """Those of `areas` that are large, and mostly bordered by pixels `unlike` their colour."""
    labels, count = ndimage.label(areas, _EIGHT_WAYS)
    beside = ndimage.maximum_filter(labels, 3)
    border = (beside > 0) & ~areas
    length = np.bincount(beside[border], minlength=count + 1)
    hard = 2 * np.bincount(beside[border & unlike], minlength=count + 1) >= length
    sizes = np.bincount(labels[areas], minlength=count + 1) * hard
    return (sizes >= np.clip(sizes.max() / _DWARFED, _SPECK, _PANE))[labels]
