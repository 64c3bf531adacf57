"""Growing and shrinking boolean masks, at a cost that hardly depends on how far."""

import numpy as np

Box = tuple[slice, slice]


def all_in_window(mask: np.ndarray, extent: int) -> np.ndarray:
    """Where the square of `extent` pixels anchored at a pixel fits, and is true throughout."""
    result = np.zeros(mask.shape, bool)
    if extent <= min(mask.shape):
        covered = 1
        while covered < extent:  # Doubling the square takes log2(extent) passes.
            reach = min(covered, extent - covered)
            mask = mask[reach:] & mask[:-reach]
            mask = mask[:, reach:] & mask[:, :-reach]
            covered += reach
        result[: mask.shape[0], : mask.shape[1]] = mask
    return result


def dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    """True within `radius` rows and columns of a true pixel."""
    radius = min(radius, max(mask.shape))
    clear = all_in_window(np.pad(~mask, radius, constant_values=True), 2 * radius + 1)
    return ~clear[: mask.shape[0], : mask.shape[1]]


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Each pixel's city-block distance to a true pixel."""
    distance = np.where(mask, np.int32(0), np.int32(sum(mask.shape)))
    for _ in range(2):
        at = np.arange(len(distance), dtype=np.int32)[:, None]
        from_above = np.minimum.accumulate(distance - at) + at
        from_below = np.minimum.accumulate((distance + at)[::-1])[::-1] - at
        distance = np.minimum(from_above, from_below).T
    return distance


def bounds(mask: np.ndarray, margin: int = 0) -> Box:
    """The box around the true pixels, widened by `margin` as far as the frame."""
    rows = np.flatnonzero(mask.any(axis=1))
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    down, across = (
        slice(max(int(lines[0]) - margin, 0), min(int(lines[-1]) + 1 + margin, side))
        for lines, side in zip((rows, columns), mask.shape, strict=True)
    )
    return down, across


def without_thin(mask: np.ndarray, radius: int) -> np.ndarray:
    """The parts of `mask` that have room for a square of `radius`."""
    return dilate(~dilate(~mask, radius), radius)
