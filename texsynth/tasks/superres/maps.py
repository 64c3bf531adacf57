"""Companion maps take the picture's new detail, as far as their own detail follows it.

The gain is the local regression of He, Sun and Tang, "Guided image filtering", 2010.
"""

import numpy as np

from texsynth.imaging.resample import blur

_DETAIL = 1.0  # σ in small pixels: the finest octave tells most about the one beyond it.
_SURROUNDINGS = 2.0  # σ over which the gain is fitted: enough pixels not to fit chance.
_FAINT = 1e-5  # The square of a grey level. Fainter detail would be amplified noise.


def gains_on(grey: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each pixel and channel of small `values`, what a step in (H, W, 1) `grey` brings."""
    guide, own = (each - blur(each, _DETAIL) for each in (grey, values))
    shared, guide_energy, own_energy = (
        blur(product, _SURROUNDINGS) for product in (guide * own, guide * guide, own * own)
    )
    gains = shared / (guide_energy + _FAINT)
    return gains * (gains * shared / (own_energy + 1e-12))  # Weighed by the share it explains.
