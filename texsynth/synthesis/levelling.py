"""Removing the step in light where new pixels meet given ones."""

import numpy as np

from texsynth.imaging.pyramid import double, halve, spread

_BOOST = 3  # A rim one pixel wide covers about a third of a half-size pixel.


def seam_correction(
    given: np.ndarray,
    made: np.ndarray,
    rim: np.ndarray,
    most: float,
    settled: np.ndarray | None = None,
) -> np.ndarray:
    """A smooth picture that, added to `made`, meets `given` on `rim` and is 0 where `settled`.

    Differences much over `most` are left as they are.
    """
    at, steps = np.nonzero(rim), np.zeros(given.shape, np.float32)
    differences = given[at] - made[at]
    # A large difference is another object, not another light, and must not be smeared.
    steps[at] = differences / (
        1 + (differences * differences).mean(axis=1, keepdims=True) / most**2
    )
    shares = halve(rim if settled is None else rim | settled)[..., None]
    return double(spread(halve(steps) / (shares + 1e-9), np.minimum(_BOOST * shares, 1)), rim.shape)
