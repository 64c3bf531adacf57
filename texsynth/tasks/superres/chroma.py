"""Colour apart from brightness. Cameras keep little detail in it, so it is only deblurred."""

import numpy as np

from texsynth.imaging.pictures import luma
from texsynth.imaging.resample import blur

_SOFTNESS = 0.55  # σ in small pixels of what a reduction and a bicubic enlargement lose together.
_NOISY = 1 / 255  # At this noise, only half of that is put back.


def chroma_of(pixels: np.ndarray) -> np.ndarray:
    """RGB less its brightness; zeros for grey."""
    return pixels - luma(pixels)


def crisped(chroma: np.ndarray, noise: float) -> np.ndarray:
    """Small chroma, made ready for a bicubic enlargement."""
    return chroma + (chroma - blur(chroma, _SOFTNESS)) / (1 + (noise / _NOISY) ** 2)
