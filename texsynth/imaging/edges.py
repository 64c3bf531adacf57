"""Edges: the shapes that are left when light and colour differ."""

import numpy as np

from texsynth.imaging.morphology import dilate
from texsynth.imaging.pyramid import blur_known

_GRAIN = 0.7  # σ in pixels of the blur that keeps grain from counting as edges.
_NEIGHBOURHOOD = 1 / 24  # σ, as a share of the shorter side, over which contrast is evened.
_FAINT = 0.004  # A slope below this is noise, and is not amplified.


def slopes(colour: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(H, W, 2): how fast the colour changes down the rows and across the columns."""
    smooth = blur_known(colour, known[..., None].astype(np.float32), _GRAIN)
    smooth = np.pad(smooth, [(1, 1), (1, 1), (0, 0)], "edge")
    changes = (smooth[2:, 1:-1] - smooth[:-2, 1:-1], smooth[1:-1, 2:] - smooth[1:-1, :-2])
    sizes = np.sqrt(np.dstack([np.einsum("yxc,yxc->yx", each, each) for each in changes]))
    return sizes * (~dilate(~known, 1)[..., None] / np.float32(2 * colour.shape[2] ** 0.5))


def evened(sizes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`slopes` from 0 to 1, beside those around them, so that sun and shade look alike."""
    weights, sigma = known[..., None].astype(np.float32), _NEIGHBOURHOOD * min(known.shape)
    return sizes / (sizes + blur_known(sizes[..., :1] + sizes[..., 1:], weights, sigma) + _FAINT)
