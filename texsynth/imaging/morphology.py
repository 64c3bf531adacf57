"""Growing and shrinking boolean masks, at a cost that hardly depends on how far."""

import cv2
import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.runtime.jit import kernel


def all_in_window(mask: np.ndarray, extent: int) -> np.ndarray:
    """Where the square of `extent` pixels anchored at a pixel fits, and is true throughout."""
    result = np.zeros(mask.shape, bool)
    if extent <= min(mask.shape):
        mask = _all_in_run(_all_in_run(mask, extent).T, extent).T
        result[: mask.shape[0], : mask.shape[1]] = mask
    return result


def dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    """True within `radius` rows and columns of a true pixel."""
    down, across = (min(radius, side) for side in mask.shape)  # Further would only cost memory.
    clear = np.pad(~mask, [(down, down), (across, across)], constant_values=True)
    return ~_all_in_run(_all_in_run(clear, 2 * down + 1).T, 2 * across + 1).T


def _all_in_run(mask: np.ndarray, length: int) -> np.ndarray:
    """For each run of `length` rows, where all are true. Doubling takes log2(length) passes."""
    covered = 1
    while covered < length:
        reach = min(covered, length - covered)
        mask = mask[reach:] & mask[:-reach]
        covered += reach
    return mask


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Each pixel's city-block distance to a true pixel."""
    distance = np.ascontiguousarray(np.where(mask, np.int32(0), np.int32(sum(mask.shape))))
    _sweep(distance)
    return distance


@kernel
def _sweep(distance: np.ndarray) -> None:
    """Pass distances on in reading order, and then backwards."""
    height, width = distance.shape
    for way in (1, -1):
        for i in range(height):
            y = i if way > 0 else height - 1 - i
            row, before, last = distance[y], distance[y - way if i else y], height + width
            for j in range(width):
                x = np.uint32(j if way > 0 else width - 1 - j)
                row[x] = last = min(row[x], before[x] + 1, last + 1)


def grown(mask: np.ndarray, radius: int) -> np.ndarray:
    """As `dilate`, at a cost that follows the true pixels and not the picture."""
    if not radius or not mask.any():
        return mask
    box, result = Box.around(mask, radius), np.zeros(mask.shape, bool)
    result[box] = dilate(mask[box], radius)
    return result


def without_thin(mask: np.ndarray, radius: int) -> np.ndarray:
    """The parts of `mask` that have room for a square of `radius`."""
    return dilate(~dilate(~mask, radius), radius)


def without_specks(mask: np.ndarray, area: int) -> np.ndarray:
    """The connected parts of `mask` that have more pixels than `area`."""
    labels = ndimage.label(mask)[0]
    return mask & (np.bincount(labels.ravel()) > area)[labels]


def convex_hull(mask: np.ndarray) -> np.ndarray:
    """True between any true pixels."""
    hull = np.zeros(mask.shape, np.uint8)
    if mask.any():
        outlines = cv2.findContours(
            mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines[0])), (1,))
    return hull.view(bool)
