"""Comparing two nearly aligned pictures whose light differs, and the flow between them."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from texsynth.imaging.decoded import Picture
from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import band_pass
from texsynth.imaging.resample import blur

MIN_SIDE = 12  # Of a picture that the flow's patches fit in.

_FINE, _BROAD = 0.5, 2.5  # σ in pixels: noise and aliasing lie above this band, and light below.
_FAINT = 0.03  # Of a picture's contrast: anything fainter is mostly noise, and is not amplified.
_FLAT = 0.02  # Mean square of a pattern, below which it correlates with nothing.
_LEVELS_PER_UNIT = 48  # Fits a unit variance into a byte with little clipping.


def contrast_of(picture: Picture) -> float:
    """The range of the middle of the known brightness, which sky and lamps do not widen."""
    values = luma(picture.pixels[::2, ::2])[picture.known[::2, ::2]]
    if not values.size:
        return 1.0
    return float(np.ptp(np.quantile(values, (0.1, 0.9))) or np.ptp(values) or 1.0)


def pattern(picture: Picture, contrast: float) -> np.ndarray:
    """(H, W) middle frequencies at even contrast: what is left when light and blur differ."""
    band = band_pass(luma(picture.pixels), picture.known, _FINE, _BROAD)
    band *= picture.known / np.float32(contrast)
    return band / np.sqrt(blur(band * band, 3.0) + _FAINT**2)


def local_ncc(mine: np.ndarray, theirs: np.ndarray, sigma: float) -> np.ndarray:
    """The normalised cross-correlation of two patterns around each pixel."""
    return blur(2 * mine * theirs, sigma) / (blur(mine * mine + theirs * theirs, sigma) + _FLAT)


def merit(ncc: ArrayLike, area: ArrayLike) -> np.ndarray:
    """A close match counts for most, but a small one comes by chance more easily."""
    return np.arctanh(np.clip(ncc, 0, 0.999)) * np.maximum(area, 0) ** 0.2


def as_bytes(values: np.ndarray) -> np.ndarray:
    """Values of about unit variance, as OpenCV's matchers take them."""
    return np.clip(128.5 + _LEVELS_PER_UNIT * values, 0, 255).astype(np.uint8)


def flow_between(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """(H, W, 2) rows and columns from each pixel of one pattern to its place in the other.

    Dense inverse search (Kroeger et al. 2016), which reaches several pixels.
    """
    # OpenCV picks its levels by the longer side, and fails if they leave no patch on the shorter.
    padding = [(0, max(max(fixed.shape) // 3 - side, 0)) for side in fixed.shape]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    first, second = (as_bytes(np.pad(each, padding)) for each in (fixed, moving))
    flow = search.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    return flow[: fixed.shape[0], : fixed.shape[1], ::-1]
