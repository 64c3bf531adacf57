"""Where a rectified facade's rows of windows are, and its columns of them.

The helpers run down the rows. The bays are the floors of the transposed picture.
"""

import numpy as np
from scipy import ndimage

from texsynth.facade.profiles import row_period
from texsynth.imaging.resample import blur

_WOBBLE = 1.5  # σ in pixels by which the edges of one floor may miss those of the next.
_CLEAR = 3.5  # Autocorrelation × √(area / period) that noise, foliage and faces stay below.
_LIKELY = 1.5  # Enough on one axis if the other is clear, since bays are often uneven.
_PARAPET = 0.15  # In periods: balusters this close to the top are no floor.
_LEAST_HEIGHT = 0.16  # Of a row of windows in the profile, as a share of a typical row's.


def find_windows(
    slopes: np.ndarray, evened: np.ndarray, known: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each axis: the middle line of each row of windows, and how busy every line is.

    Floors are found from upright edges only, so string courses and rustication do not count.
    Lines are busy from 0 on plain wall to 1 through windows.
    """
    roots = np.sqrt(slopes)
    sides = blur(evened * roots, _WOBBLE)
    views = [(sides[..., 1], roots[..., 1], known), (sides[..., 0].T, roots[..., 0].T, known.T)]
    periods, scores = zip(*(row_period(own, shown) for own, _, shown in views), strict=True)
    evidence = scores * np.sqrt(known.sum() / np.maximum(periods, 1))
    repeating = (evidence > _LIKELY) & (evidence.max() > _CLEAR)
    down, across = periods * repeating
    return [_floors(*views[0], down, _PARAPET * down), _floors(*views[1], across, 0)]


def _floors(
    sides: np.ndarray, roots: np.ndarray, known: np.ndarray, period: int, first: float
) -> tuple[np.ndarray, np.ndarray]:
    if period:
        profile = _window_profile(roots, _recurring(sides, known, period), period)
        centres = _peaks(profile, period)
        if len(centres := centres[centres >= first]) > 1:
            return centres, np.sqrt(np.minimum(profile / np.median(profile[centres]), 1))
    return np.zeros(0, int), np.zeros(len(known))


def _recurring(sides: np.ndarray, known: np.ndarray, period: int) -> np.ndarray:
    """How strongly each column repeats with the period."""
    weights = known.astype(np.float32)
    sums, counts = (ndimage.uniform_filter1d(a, period, axis=0) for a in (sides * weights, weights))
    varying = (sides - sums / (counts + 1e-6)) * weights
    return np.maximum((varying[period:] * varying[:-period]).mean(axis=0), 0)


def _window_profile(sides: np.ndarray, recurring: np.ndarray, period: int) -> np.ndarray:
    """Each row's share in the sides of windows. A pilaster runs on, and does not count."""
    smooth = ndimage.gaussian_filter1d(sides, period / 10, axis=0)
    short = ndimage.white_tophat(smooth, (period * 6 // 5, 1), mode="constant")
    return ndimage.gaussian_filter1d(short**2 @ recurring, period / 12)


def _peaks(profile: np.ndarray, period: int) -> np.ndarray:
    rows = np.flatnonzero(profile == ndimage.maximum_filter1d(profile, period * 3 // 10 * 2 + 1))
    heights = ndimage.white_tophat(profile, period * 6 // 5)[rows]
    rows = rows[heights > _LEAST_HEIGHT * np.quantile(heights, 0.75)]
    return rows[np.diff(rows, prepend=-period) > period // 4]  # A flat top counts once.
