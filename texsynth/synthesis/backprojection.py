"""Back-projection (Irani and Peleg 1991): make a sharp picture explain the small one."""

import numpy as np

from texsynth.imaging.degradation import Degradation
from texsynth.imaging.resample import blur, resize

_NOISE_FLOOR = 4.0  # Times the noise's variance, since JPEG's errors gather at edges.
_NOISE_WIDTH = 1.4  # σ in small pixels: slower differences than this are never noise.


def back_projected(high: np.ndarray, low: np.ndarray, degradation: Degradation) -> np.ndarray:
    """`high`, plus what `low` shows and it does not yet explain, noise aside."""
    missing = low - degradation.reduced(high)
    floor = _NOISE_FLOOR * float(degradation.noise) ** 2 + 1e-12
    fine = missing - blur(missing, _NOISE_WIDTH)
    missing -= fine * floor / (blur(fine * fine, 1.5) + floor)  # A local Wiener filter.
    # Enlarging and reducing softens it, so what one round would leave is added at once.
    missing += missing - degradation.reduced(resize(missing, high.shape))
    return high + resize(missing, high.shape)
