"""How the rows of a picture compare: every two of them, and all those a given distance apart."""

import numpy as np

from texsynth.fourier import fast_length

_LEAST_PERIOD = 6  # A shorter one is grain.
_LONGEST = 0.6  # The longest period, as a share of the side.
_HARMONICS = (1.0, 6.0)  # Slower changes are light and outline; faster ones need not line up.
_STRONG = 0.6  # The shortest repeat that scores this share of the best one is the period.


def row_differences(pixels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The mean squared distance between every two rows of (H, W, C) pixels."""
    weights = known.astype(pixels.dtype)
    rows = (pixels * weights[..., None]).reshape(len(known), -1)
    squares = (np.einsum("yxc,yxc->yx", pixels, pixels) * weights) @ weights.T
    shared = weights @ weights.T
    differences = (squares + squares.T - 2 * (rows @ rows.T)) / np.maximum(shared, 1)
    differences[shared == 0] = differences.mean()
    return differences


def row_period(values: np.ndarray, known: np.ndarray) -> tuple[int, float]:
    """The shortest strong repeat down an (H, W) picture, and its autocorrelation; or 0 and 0.

    Each lag is tried on the picture band-passed to its own scale. So floors of unequal height
    count, and small windows are not drowned by the outline of the building.
    """
    side = len(known)
    means = (values * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    varying, length = ((values - means) * known).astype(np.float32), fast_length(2 * side)
    power = (abs(np.fft.rfft(varying, length, axis=0)) ** 2).sum(axis=1)
    lags = np.arange(_LEAST_PERIOD - 1, int(_LONGEST * side) + 2)
    cycles = np.float32(lags[:, None] * np.fft.rfftfreq(length))
    slow, fast = (np.exp(-((cycles / each) ** 2)) for each in _HARMONICS)
    passed = fast * (1 - slow) * power
    scores = (passed * np.cos(2 * np.pi * cycles)).sum(axis=1) / (passed.sum(axis=1) + 1e-9)
    peaks = scores[1:-1] * ((scores[1:-1] > scores[:-2]) & (scores[1:-1] >= scores[2:]))
    if not (peaks > 0).any():
        return 0, 0.0
    first = np.argmax(peaks >= _STRONG * peaks.max())
    return int(lags[first + 1]), float(peaks[first])
