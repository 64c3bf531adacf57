"""Finding peaks, and placing them between the samples."""

import numpy as np
from numpy.typing import ArrayLike

_LEAST_BEND = 1e-3  # For values of about 1, such as NCC: on a flatter ridge, noise would decide.


def subpixel_peak(values: np.ndarray, at: ArrayLike | None = None) -> np.ndarray:
    """The position of the maximum at index `at`, or of the highest, by a parabola on each axis.

    It stays within half a sample of the index, and on the index where that lies on the frame.
    """
    index = np.array(np.unravel_index(values.argmax(), values.shape) if at is None else at)
    peak = index.astype(float)
    for axis, step in enumerate(np.eye(values.ndim, dtype=int)):
        if 0 < index[axis] < values.shape[axis] - 1:
            before, top, after = (values[tuple(index + side * step)] for side in (-1, 0, 1))
            bend = max(2 * top - before - after, _LEAST_BEND)
            peak[axis] += np.clip((after - before) / (2 * bend), -0.5, 0.5)
    return peak


def modes(points: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """The whole-pixel places around which (n, 2) weighted points are densest, the densest first."""
    if not len(points):
        return np.zeros((0, 2), int)
    points = np.rint(points).astype(int)
    corner = points.min(axis=0) - 1
    height, width = points.max(axis=0) - corner + 2
    flat = (points - corner) @ (width, 1)
    cells, counts = np.unique(flat), np.bincount(flat, weights, height * width)
    around = cells[:, None] + (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()
    density = counts[around] @ np.outer((1, 2, 1), (1, 2, 1)).ravel()
    counts[cells] = density
    peaks = cells[density >= counts[around].max(axis=1)]
    peaks = peaks[np.argsort(-counts[peaks], kind="stable")[:most]]
    return np.stack(np.divmod(peaks, width), axis=1) + corner
