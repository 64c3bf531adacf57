"""Growing and shrinking boolean masks, at a cost that hardly depends on how far."""

import numpy as np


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
