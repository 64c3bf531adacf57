"""The flat colour around a cut-out, or between the charts of an atlas, which is no part of it."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from texsynth.imaging.morphology import all_in_window, dilate
from texsynth.imaging.raster import Raster

_LEAST_SHARE = 0.01  # Of the picture. A gutter of 2 pixels between charts of 256 has 1.6%.
_LEAST_ISLAND = 32  # Side of a square that fits a chart, but not a brick in flat mortar.
_MOST_FLAT = 0.5  # Of the other pixels that equal their neighbour. More, and it is a drawing.
_RINGING, _RINGING_REACH = (
    0.06,
    8,
)  # What JPEG makes of flat colour beside an edge, and how far from it.
_MIDTONES = (0.2, 0.9)  # A flat area beyond these may be a crushed shadow or a burnt-out sky.
_STEP = 0.12  # To the picture beside a surround. A shadow or a clear sky fades more gently.
_HARD = 0.75  # Share of that step in its first pixel. A lens spreads a burnt-out sky's over more.


def flat_surround(picture: Raster) -> np.ndarray | None:
    """The area of one exact colour that reaches the frame and ends at a hard edge, if any."""
    samples, known = picture.samples, picture.known
    colour = _commonest_on_frame(samples, known)
    # Sampled on a slant, since a gutter could fall between rows or columns.
    some = np.divmod(np.arange(0, known.size, int(known.size**0.25) | 1), known.shape[1])
    if (
        colour is None
        or ((samples[some] == colour).all(axis=1) & known[some]).mean() < _LEAST_SHARE
    ):
        return None
    same = known.copy()
    for channel, value in enumerate(colour):
        same &= samples[..., channel] == value
    # A hole may cut a gutter off from the frame.
    flat = dilate(all_in_window(same, 2), 1) & same
    surround = _reaching_frame(flat | ~known) & flat
    if surround.mean() < _LEAST_SHARE:
        return None

    def distances(where: np.ndarray) -> np.ndarray:
        decode = picture.encoding.decode
        return np.abs(decode(samples[where]) - decode(colour)).max(axis=1)

    def step_at(width: int) -> float:
        ring = dilate(surround, width) & ~dilate(surround, width - 1) & known
        return float(np.median(distances(ring))) if ring.any() else 0.0

    # Daylight is never quite black, nor quite flat in the midtones, so such an edge may be soft.
    if not colour.any() or _MIDTONES[0] < picture.encoding.decode(colour).max() < _MIDTONES[1]:
        near = dilate(surround, _RINGING_REACH) & known
        near[near.copy()] = distances(near) < _RINGING
        surround = dilate(_reaching_frame(near | ~known) & near, 1) & known
    if step_at(1) < max(_STEP, _HARD * step_at(3)):
        return None
    rest = known & ~surround
    repeated = (samples[:, 1:] == samples[:, :-1]).all(axis=2)[rest[:, 1:]]
    is_photograph = all_in_window(rest, _LEAST_ISLAND).any() and repeated.mean() < _MOST_FLAT
    return surround if is_photograph else None


def without_surround(picture: Raster) -> Raster:
    surround = flat_surround(picture)
    return picture if surround is None else replace(picture, known=picture.known & ~surround)


def _on_frame(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array[0], array[-1], array[:, 0], array[:, -1]])


def _commonest_on_frame(samples: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    pixels = _on_frame(samples)[_on_frame(known)]
    if not len(pixels):
        return None
    pixels = pixels[np.lexsort(pixels.T)]
    starts = np.flatnonzero(np.r_[True, (pixels[1:] != pixels[:-1]).any(axis=1), True])
    return pixels[starts[np.diff(starts).argmax()]]


def _reaching_frame(mask: np.ndarray) -> np.ndarray:
    labels, count = ndimage.label(mask)
    return mask & (np.bincount(_on_frame(labels), minlength=count + 1) > 0)[labels]
