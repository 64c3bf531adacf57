"""Last touches on the voted picture: cleaner edges, and the grain that averaging took away."""

import numpy as np

from texsynth.imaging.resample import blur
from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import in_bands

_STEPS, _RATE = 3, np.float32(0.1)  # Of the diffusion: together a blur of under a pixel.
_EDGE = np.float32(0.03)  # A step between pixels higher than this is an edge, and is kept.
_GRAIN_WIDTH = 0.9  # σ in sharp pixels: coarser differences between matches are errors.
_GRAIN_LIMIT = np.float32(0.06)  # Stronger differences are misplaced edges, and are held back.
_NOISY_GRAIN, _NOISY_DETAIL = 0.25, 1.5  # Further shares of the grain and of the mean, in noise.
_NOISY = 1 / 255  # The noise at which half of those are added.
_BAND_ROWS = 64


def grain_of(sharpest: np.ndarray, mean: np.ndarray, noise: float) -> np.ndarray:
    """The finest detail that the best matches have and their mean lacks.

    In noise the matches differ more, so that their mean is duller still; then its own finest
    detail is added again too.
    """
    noisy = float(noise**2 / (noise**2 + _NOISY**2))
    grain = (1 + _NOISY_GRAIN * noisy) * (sharpest - mean) + _NOISY_DETAIL * noisy * mean
    grain -= blur(grain, _GRAIN_WIDTH)
    return grain


def finished(high: np.ndarray, grain: np.ndarray, share: float, strength: np.ndarray) -> np.ndarray:
    """Diffuse all but the edges of `high` (Perona and Malik), then add a `share` of faint `grain`.

    `strength` scales both, from 0 to 1, for each small pixel.
    """
    result, zoom = np.empty_like(high), len(high) // len(strength)
    strength = strength.astype(np.float32).repeat(zoom, axis=1)
    in_bands(
        lambda *band: _finish(high, grain, np.float32(share), strength, result, *band),
        len(high),
        _BAND_ROWS,
    )
    return result


@kernel
def _finish(
    high: np.ndarray,
    grain: np.ndarray,
    share: np.float32,
    strength: np.ndarray,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    one = np.float32(1)
    stiffness, limit = one / (_EDGE * _EDGE), one / _GRAIN_LIMIT
    top, bottom = max(start - _STEPS, 0), min(stop + _STEPS, len(high))
    band, zoom, width = high[top:bottom].copy(), len(high) // len(strength), high.shape[1]
    above, across = np.empty(width, np.float32), np.zeros(width + 1, np.float32)
    for _ in range(_STEPS):
        for x in range(width):
            above[x] = 0
        for y in range(len(band)):
            row, below, scale = (
                band[y],
                band[min(y + 1, len(band) - 1)],
                strength[(top + y) // zoom],
            )
            for x in range(width - 1):
                gap = row[x + 1] - row[x]
                across[x + 1] = gap / (one + stiffness * gap * gap)
            for x in range(width):
                gap = below[x] - row[x]
                down = gap / (one + stiffness * gap * gap)
                row[x] += _RATE * scale[x] * (down - above[x] + across[x + 1] - across[x])
                above[x] = down
    for y in range(start, stop):
        row, scale, extra, out = band[y - top], strength[y // zoom], grain[y], result[y]
        for x in range(width):
            out[x] = row[x] + share * scale[x] * extra[x] / (one + limit * abs(extra[x]))
