"""Holes that were painted into the picture itself, in one flat colour."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from texsynth.imaging.pictures import colour_of, full_scale, luma

# Distances are in 8-bit levels.
_VIVID = 192  # Between its channels. If the photograph has no such colour, all of it is paint.
_VIVID_PAINT, _VIVID_SMEAR = 64, 128  # How far JPEG moves it: in a stroke, and at the edge.
_SMEAR_REACH, _MOST_STRAYS = 8, 0.02  # Pixels; and how many may lie further, for each of paint.
_CORNER = 8  # Pixels of a sharp corner that are too narrow to be flat.
_JPEG_PAINT = 5  # JPEG keeps flat paint this close, on average over 3×3 pixels.
_JPEG_RINGING, _JPEG_LUMA = 40, 8  # And single pixels near an edge: in a channel, and in luma.
_SHADOW = 24  # Beside real black lies near-black; beside paint lies anything.
_MOST_SHADOW = 0.2  # Of the border of a painted area, unless its outline is as smooth as a brush's.
_MOST_RAGGED = 0.03  # Share of a brushed outline that a majority filter changes.
_SPECK = 64  # Pixels. No one paints a hole this small,
_PANE, _DWARFED = 32 * 32, 20  # nor one up to this size, beside one this many times larger.
_EIGHT_WAYS = np.ones((3, 3), bool)


def painted_hole(image: np.ndarray, colour: Sequence[int], *, lossy: bool = False) -> np.ndarray:
    """True where `image` was painted in an 8-bit RGB `colour`, but not where it really has it.

    Paint comes in large flat areas with a hard or a smooth edge. The black of a dark window comes
    in specks, or is ragged and fades into near-black. `lossy` allows for the ringing of JPEG.
    """
    is_vivid = max(colour) - min(colour) >= _VIVID and colour_of(image).shape[2] == 3
    distance = _distance(image, colour, by_luma=lossy and len(set(colour)) == 1)
    if not lossy:
        if is_vivid and _is_foreign(distance <= 1, distance <= _SHADOW):
            return distance <= 1
        return _paint_among(distance == 0, distance, gap=0)
    if is_vivid and _is_foreign(distance <= _VIVID_PAINT // 2, distance <= _VIVID_PAINT):
        core, fringe = distance <= _VIVID_PAINT, distance <= _VIVID_SMEAR
    else:
        flat = ndimage.uniform_filter(distance, 3, np.float32) <= _JPEG_PAINT
        core, fringe = _paint_among(flat, distance, gap=2), distance <= _JPEG_RINGING
        if len(set(colour)) > 1:
            # JPEG dulls the hue of a stroke or a corner, but keeps its brightness.
            level = fringe & (_distance(image, colour, by_luma=True) <= _JPEG_LUMA)
            core = ndimage.binary_dilation(core, _EIGHT_WAYS, _CORNER, mask=level)
            core |= is_vivid and _mostly(level, among=distance <= _VIVID_PAINT)
    # Compression smears the paint's colour over the next pixels too.
    return ndimage.maximum_filter(ndimage.binary_dilation(core, _EIGHT_WAYS, 4, mask=fringe), 5)


def _is_foreign(paint: np.ndarray, alike: np.ndarray) -> bool:
    """Whether the photograph lacks the colour: all that is like it lies beside plain paint."""
    strays = np.count_nonzero(alike & ~ndimage.maximum_filter(paint, 2 * _SMEAR_REACH + 1))
    return bool(strays <= _MOST_STRAYS * np.count_nonzero(paint))


def _mostly(paint: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Those areas `among` that are mostly `paint`, and no specks."""
    labels, count = ndimage.label(among, _EIGHT_WAYS)
    sizes, painted = (np.bincount(labels[at], minlength=count + 1) for at in (among, among & paint))
    return ((2 * painted > sizes) & _is_large(painted))[labels]


def _is_large(sizes: np.ndarray) -> np.ndarray:
    return sizes >= np.clip(sizes.max() / _DWARFED, _SPECK, _PANE)


def _distance(image: np.ndarray, colour: Sequence[int], *, by_luma: bool) -> np.ndarray:
    """In the channel that differs most. JPEG keeps luma sharper than any one channel."""
    channels, target = colour_of(image), np.array([[colour]], np.float32)
    if by_luma or channels.shape[2] == 1:
        channels, target = luma(channels), luma(target)
    to_levels = np.float32(255 / full_scale(image.dtype))
    distance = np.zeros(image.shape[:2], np.uint8)
    for channel, level in zip(np.moveaxis(channels, 2, 0), target.ravel(), strict=True):
        apart = np.fmin(np.abs(channel * to_levels - level) + 0.5, 255)
        np.maximum(distance, apart.astype(np.uint8), out=distance)
    return distance


def _paint_among(areas: np.ndarray, distance: np.ndarray, gap: int) -> np.ndarray:
    """Those of the flat `areas` that look painted. Their border starts `gap` pixels out."""
    labels, count = ndimage.label(areas, _EIGHT_WAYS)
    nearest = ndimage.maximum_filter(labels, 2 * gap + 3)
    border = (nearest > 0) & ~ndimage.maximum_filter(areas, 2 * gap + 1)

    def tally(where: np.ndarray) -> np.ndarray:
        return np.bincount(nearest[where], minlength=count + 1)

    length, sizes = np.maximum(tally(border), 1), tally(areas)
    shadow = tally(border & (distance <= _SHADOW)) / length
    ragged = tally(areas != (ndimage.uniform_filter(areas, 3, np.float32) > 0.5)) / length
    # The user says that there is paint, so the larger areas get the benefit of the doubt.
    allowed = _MOST_SHADOW * (1 + 2 * np.sqrt(sizes / max(sizes.max(), 1)))
    sizes *= (shadow <= allowed) | (ragged <= _MOST_RAGGED)
    return _is_large(sizes)[labels]
