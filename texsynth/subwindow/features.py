"""Inputs derived for the engine: local gist and Gaussian stacks (4.1), weights (5)."""

import numpy as np
from numpy.typing import ArrayLike

from texsynth.errors import InputError
from texsynth.fourier import correlate, precision
from texsynth.imaging.resample import blur
from texsynth.subwindow.signals import as_signal
from texsynth.subwindow.window import Sides, Window, WindowLike, as_window, is_count

GIST_CELL = 4
GIST_WINDOW = Window(8, GIST_CELL)  # The paper's "32×32 gist".

_ORIENTATIONS = 6
_WAVELENGTH = 4.0  # Pixels: as wide as a cell.
_SIGMA = 0.56 * _WAVELENGTH  # A bandwidth of one octave.
_REACH = 7  # Three standard deviations.


def gist(image: ArrayLike, cell: int = GIST_CELL) -> np.ndarray:
    """The local gist image (H − cell + 1, W − cell + 1, 6), to be read with a step of `cell`.

    Channel i is the magnitude of a Gabor filter whose wave runs at 30i° from the rows, over the
    mean of the channels, summed over the cell that is anchored at each pixel.
    """
    cells = Window(cell)
    samples = as_signal(image, cells).samples
    grey = samples.mean(axis=2, keepdims=True, dtype=precision(samples.dtype))
    padded = np.pad(grey - grey.mean(), [(_REACH, _REACH), (_REACH, _REACH), (0, 0)], "symmetric")
    responses = correlate(padded, _gabor_filters())
    energy = np.hypot(responses[..., :_ORIENTATIONS], responses[..., _ORIENTATIONS:])
    for line in cells.one_axis_at_a_time():
        energy = line.view(energy).sum(axis=(2, 3))
    return energy


def _gabor_filters() -> np.ndarray:
    """The even filters, then the odd ones. All are blind to a constant."""
    y, x = np.ogrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]
    envelope = np.exp(-(x * x + y * y) / (2 * _SIGMA**2))
    envelope /= envelope.sum()
    angles = np.linspace(0, np.pi, _ORIENTATIONS, endpoint=False)[:, None, None]
    waves = envelope * np.exp(2j * np.pi / _WAVELENGTH * (x * np.cos(angles) + y * np.sin(angles)))
    waves -= envelope * waves.sum(axis=(1, 2), keepdims=True)
    return np.concatenate([waves.real, waves.imag])[..., None]


def gaussian_stack(image: ArrayLike, levels: int) -> list[np.ndarray]:
    """Full-size float32 copies, ever more blurred: level n is to be read with a step of 2ⁿ."""
    if not is_count(levels):
        raise InputError(f"levels is {levels!r}: give a whole number from 1 up")
    as_signal(image, Window(1, 1))
    picture = np.array(image, np.float32)
    if 2 ** (levels - 1) > max(picture.shape[:2]):
        raise InputError(f"{levels} levels need a step larger than the image: ask for fewer")
    # A sharp picture has a blur of about half a pixel. Each level has half of its own step.
    return [picture, *(blur(picture, np.sqrt(4**level - 1) / 2) for level in range(1, levels))]


def pixel_weights(patch_weights: ArrayLike, window: WindowLike, *, step: Sides = 1) -> np.ndarray:
    """Give each pixel the mean weight of the windows over it, from a weight for each position."""
    weights = np.asarray(patch_weights, float)
    shape = as_window(window, step, weights.ndim + (weights.ndim > 2))
    if weights.ndim != shape.axes or weights.size == 0:
        raise InputError(f"the patch weights have shape {weights.shape}: give {shape.axes} axes")
    if not 0 <= weights.min() <= weights.max() < np.inf:
        raise InputError("the patch weights are negative, NaN or infinite: give 0 or more")
    return shape.spread(weights) / np.maximum(shape.spread(np.ones_like(weights)), 1)
