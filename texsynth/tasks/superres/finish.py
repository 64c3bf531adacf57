"""Last touches on the voted picture: cleaner edges, and the grain that averaging took away."""

import numpy as np

from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import in_bands

T = dict(eps=0.03, rate=0.1, grain=0.6, lim=0.04)
_BAND_ROWS = 64


def finished(high: np.ndarray, grain: np.ndarray, strength: np.ndarray, steps: int) -> np.ndarray:
    """Diffuse all but the edges of `high` (Perona and Malik), then add the faint part of `grain`.

    `strength` scales both, from 0 to 1, for each small pixel.
    """
    result, zoom = np.empty_like(high), len(high) // len(strength)
    strength = strength.astype(np.float32).repeat(zoom, axis=1)
    settings = np.float32([T["rate"], T["eps"] ** -2, T["grain"], 1 / T["lim"]])
    in_bands(
        lambda *band: _finish(high, grain, strength, steps, settings, result, *band),
        len(high),
        _BAND_ROWS,
    )
    return result


@kernel
def _finish(
    high: np.ndarray,
    grain: np.ndarray,
    strength: np.ndarray,
    steps: int,
    settings: np.ndarray,
    result: np.ndarray,
    start: int,
    stop: int,
) -> None:
    rate, stiffness, share, limit, one = (
        settings[0],
        settings[1],
        settings[2],
        settings[3],
        np.float32(1),
    )
    top, bottom = max(start - steps, 0), min(stop + steps, len(high))
    band, zoom, width = high[top:bottom].copy(), len(high) // len(strength), high.shape[1]
    above, across = np.empty(width, np.float32), np.zeros(width + 1, np.float32)
    for _ in range(steps):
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
                row[x] += rate * scale[x] * (down - above[x] + across[x + 1] - across[x])
                above[x] = down
    for y in range(start, stop):
        row, scale, extra, out = band[y - top], strength[y // zoom], grain[y], result[y]
        for x in range(width):
            value = row[x] + share * scale[x] * extra[x] / (one + limit * abs(extra[x]))
            out[x] = min(max(value, np.float32(0)), one)
