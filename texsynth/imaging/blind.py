"""A picture's blur and noise, judged from the picture alone.

The answers are rough, so they come in a few steps; pictures of a batch then share their examples.
"""

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.degradation import MIN_NOISE, Degradation
from texsynth.imaging.morphology import all_in_window
from texsynth.imaging.raster import Raster
from texsynth.imaging.resample import blur

_SIDE = 384  # Of the middle part of a large picture that is judged.
_BLOCK = 8  # JPEG's.
_MIN_BLOCKS = 9  # Fewer tell nothing, and a clean picture is assumed.
_CRISPNESS = 0.6  # Between the two usual reductions, which this measure cannot tell apart.
# Building photographs lose about the same share of their finest detail to a small blur, unless it
# is already gone. Each pair is a logarithm of that loss, and a spread a little below the one that
# gave it: too much sharpening looks worse than too little.
# What loses less still is no photograph, but heights or the like.
_SPREADS = ((1.17, 0.0), (1.05, 0.12), (0.9, 0.25), (0.75, 0.45), (0.4, 0.7), (-np.inf, 0.0))
_SMOOTH = 0.03  # Sixth differences over second ones: 0.16 at an edge, half that at a blurred one.
_NOISES = np.array([MIN_NOISE * 255, 1, 2, 4]) / 255
_QUIET_SHARE = 0.1
_JPEG_EMPTINESS = 0.7  # JPEG's blocks keep under this share of the fine detail of shifted blocks,
_JPEG_NOISE = 2.8  # and its error is about this many times the difference.
_TINT_NOISE = 0.52  # Noise in brightness, for each unit in the quietest quarter of red less blue.


def guess_degradation(target: Raster, zoom: int) -> Degradation:
    start = np.maximum(np.subtract(target.shape, _SIDE), 0) // (2 * _BLOCK) * _BLOCK
    middle = target.crop(Box.between(start, start + _SIDE) & target.box, target.samples.shape[2])
    grey, known = middle.grey, middle.known
    whole = all_in_window(known, _BLOCK + _BLOCK // 2)[::_BLOCK, ::_BLOCK]
    if whole.sum() < _MIN_BLOCKS:
        return Degradation(zoom, 0.0, _CRISPNESS, MIN_NOISE)
    spread = next(spread for loss, spread in _SPREADS if _fine_loss(grey) > loss)
    noise = _noise(middle, np.argwhere(whole) * _BLOCK)
    levels = _NOISES[1:] if spread else _NOISES  # A rough blur must not be undone too boldly.
    nearest = levels[np.abs(levels - noise).argmin()]
    return Degradation(zoom, spread, _CRISPNESS, float(nearest))


def is_smooth(target: Raster, box: Box) -> bool:
    """Whether `box` has nothing fine but rounding. Then nothing finer was lost, as with heights."""
    part, encoding = target.crop(box & target.box, target.samples.shape[2]), target.encoding
    step = 0 if encoding.dtype.kind == "f" else 1 / (encoding.white - encoding.black)
    whole = all_in_window(part.known, 7)
    height, width = np.subtract(part.shape, 6)

    def largest(order: int) -> float:
        both = (np.diff(part.pixels, order, axis)[:height, :width] for axis in (0, 1))
        return max(np.abs(each).max(where=whole[:height, :width, None], initial=0) for each in both)

    return bool(whole.any() and largest(6) / 2**6 <= _SMOOTH * largest(2) + step / 2 + 1e-6)


def _fine_loss(grey: np.ndarray) -> float:
    """How much a small blur weakens third differences, as a logarithm."""
    energies = [
        [np.square(np.diff(picture, 3, axis)).mean() for axis in (0, 1)]
        for picture in (grey, blur(grey, 0.8))
    ]
    sharp, soft = np.add(energies, [[1e-9], [1e-11]])  # A flat picture counts as sharp.
    return float(np.log(sharp / soft).mean() / 2)


def _noise(picture: Picture, corners: np.ndarray) -> float:
    """The finest detail of the quietest blocks, or what JPEG took from all of them."""
    at, grey = np.arange(_BLOCK), picture.grey
    cosines = np.cos(np.pi * (at + 0.5) * at[_BLOCK // 2 :, None] / _BLOCK) / 2
    rows, columns = corners.T[..., None, None]
    aligned, shifted = (
        np.abs(cosines @ grey[rows + shift + at[:, None], columns + shift + at] @ cosines.T)
        for shift in (0, _BLOCK // 2)
    )
    kept, usual = (np.sqrt(detail).mean() ** 2 for detail in (aligned, shifted))
    if kept < _JPEG_EMPTINESS * usual:
        return float(_JPEG_NOISE * (usual - kept))
    # Noise is as strong between any two pixels as in the finest detail; texture is stronger.
    blocks = grey[rows + at[:, None], columns + at]
    steps = np.square(blocks[:, 3:, 3:] - blocks[:, :-3, :-3]).mean(axis=(1, 2)) / 2
    quiet = steps <= np.sort(steps)[int(_QUIET_SHARE * len(steps))]
    finest = np.square(aligned[quiet]).mean()
    variance = max(finest - max(steps[quiet].mean() - finest, 0) / 2, 0)
    # A busy facade has no quiet block. But its texture is nearly grey, and a sensor's noise is not.
    tints = (picture.pixels[..., 0] - picture.pixels[..., -1])[rows + at[:, None], columns + at]
    if tints.any():
        energies = np.square(cosines @ tints @ cosines.T).mean(axis=(1, 2))
        variance = min(variance, _TINT_NOISE**2 * np.quantile(energies, 0.25))
    return float(np.sqrt(variance))
