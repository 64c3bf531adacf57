"""Removing the step in light where new pixels meet given ones."""

import numpy as np

from texsynth.imaging.pyramid import double, halve, spread

_BOOST = 3  # A rim one pixel wide covers about a third of a half-size pixel.


def seam_correction(given: np.ndarray, made: np.ndarray, rim: np.ndarray) -> np.ndarray:
    """A smooth picture that, added to `made`, meets `given` on the pixels of `rim`."""
    at, steps = np.nonzero(rim), np.zeros(given.shape, np.float32)
    steps[at] = given[at] - made[at]
    shares = halve(rim)[..., None]
    return double(spread(halve(steps) / (shares + 1e-9), np.minimum(_BOOST * shares, 1)), rim.shape)
