"""Transparent pixels that were erased, as against those of an outline or a map in alpha."""

import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import grown
from texsynth.imaging.pictures import full_scale

_SOFT_EDGE = 8  # Pixels over which an eraser's edge may fade.


def with_soft_edge(transparent: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The `transparent` pixels, and the half-erased ones around them."""
    return grown(transparent, _SOFT_EDGE) & ~(alpha >= full_scale(alpha.dtype))


def erased_within(hole: np.ndarray, alpha: np.ndarray, opaque: np.ndarray) -> np.ndarray:
    """The areas without any colour that the hole encloses. An outline goes on beyond it."""
    box, erased = Box.around(hole, 1), np.zeros_like(hole)
    labels, count = ndimage.label(~opaque[box])
    empty, outside = (
        np.bincount(labels[where], minlength=count + 1) > 0
        for where in (alpha[box] == 0, ~hole[box])
    )
    erased[box] = (empty & ~outside)[labels] & ~opaque[box]
    return with_soft_edge(erased, alpha) & hole
