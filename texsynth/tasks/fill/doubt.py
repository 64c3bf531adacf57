"""How likely a fill is to look wrong."""

import numpy as np

from texsynth.imaging.morphology import distance_to
from texsynth.imaging.photometry import mean_square
from texsynth.synthesis.contrast import local_contrast

# Each of these is typical of a street fill that is as likely wrong as right.
_DEPTH = 7.0  # Pixels from the rim, on the layout level.
_MISFIT = 1.5  # A patch's error, over the mean square of its detail.
_DISSENT = 7e-4  # The mean square by which the mosaic differs from the repeats' consensus.
_DISSENT_POWER = 1 / 3  # It ranges much more widely than the other two.
_FAINT = 1e-5  # The mean square of noise.


def doubt_of(
    hole: np.ndarray,
    mosaic: np.ndarray,
    consensus: np.ndarray,
    centres: np.ndarray,
    errors: np.ndarray,
) -> float:
    """From 0 to 1: high if the hole is deep, its patches fit ill, and its repeats disagree.

    The first three are on the layout level, as are the `centres` of the patches with `errors`.
    """
    detail = local_contrast(mosaic)[..., 0][*centres.astype(int).T]
    depth, misfit, dissent = (
        np.exp(np.log(values).mean())
        for values in (
            np.minimum(distance_to(~hole)[hole], max(hole.shape)) + 1,
            (errors + _FAINT) / (detail + 10 * _FAINT),
            mean_square(mosaic - consensus)[hole] + _FAINT,
        )
    )
    odds = depth / _DEPTH * misfit / _MISFIT * (dissent / _DISSENT) ** _DISSENT_POWER
    return float(odds / (1 + odds))
