"""What stands in front of the wall in a source, or has moved since the target was taken."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from texsynth.imaging.morphology import dilate, without_thin
from texsynth.imaging.pyramid import double, halve
from texsynth.imaging.resample import blur
from texsynth.registration.pair import Pair, Warp, looked_up, marked
from texsynth.registration.segments import objects_at

_ALIKE, _UNLIKE = 0.4, 0.7  # Colours, in standard deviations of the target's.
_SLIVER = 3  # Radius of the mismatches beside any step in depth, which are no object.
_SEEDED = 0.1  # Share of an object that must be seen to differ, or it has leaked into the wall.
_HALO = 3  # Pixels around an object that share its colour or its shadow.


def occluders(
    colours: np.ndarray,
    wall: Warp,
    accounted: np.ndarray,
    matched: np.ndarray,
    flows: Sequence[np.ndarray],
) -> np.ndarray:
    """Objects in the source that reach out of the hole, to where the target shows they are not.

    `colours` are the source's, standardised, on the plane of the `wall`. Pixels that are `matched`,
    or that the flow of any layer explains, are no such object. Nor are those behind a pixel of the
    target that is `accounted` for: that is wall which a column hides in the target.
    """
    shown = wall.seen.known
    misses = np.dstack([_misses(colours, flow, wall.pair) for flow in flows])
    odd = (misses[..., 0] > _UNLIKE**2) & ~(misses < _ALIKE**2).any(axis=2)
    odd &= shown & ~matched & ~accounted
    seeds = without_thin(odd, _SLIVER)[::2, ::2]
    objects = objects_at(halve(colours), seeds, (matched | ~shown)[::2, ::2])
    labels, count = ndimage.label(objects)
    seeded, areas = (np.bincount(at, minlength=count + 1) for at in (labels[seeds], labels.ravel()))
    objects = objects & (seeded > _SEEDED * areas)[labels]
    return dilate(double(objects, odd.shape) > 0.3, _HALO)


def _misses(colours: np.ndarray, flow: np.ndarray, pair: Pair) -> np.ndarray:
    """The squared difference from each pixel of the source to the target; NaN in the hole."""
    back = pair.indices - flow
    for _ in range(2):
        back = pair.indices - looked_up(flow, back)
    squares = ((looked_up(pair.standardised(pair.fixed.pixels), back) - colours) ** 2).mean(axis=2)
    return np.where(marked(pair.known, back), blur(squares, 1.0), np.nan)
