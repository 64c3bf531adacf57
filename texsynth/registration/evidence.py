"""Telling the same wall from one that only looks like it, by what does not repeat.

The next bay agrees with this one nearly as well as a second photograph does. But it resembles the
other bays as much, whereas a photograph's stains, curtains and cracks resemble only their own.
"""

import numpy as np
from scipy.spatial.distance import cdist

from texsynth.imaging.pictures import Encoding
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import marked_at, transform
from texsynth.registration.keypoints import Keypoints
from texsynth.registration.pair import Warp

_ALIKE = 0.85  # Cosine of two descriptors that show the same kind of thing.
_RATIO = 0.5  # Of a distinct match's distance to that of its nearest rival.
_DISTINCT = 0.1  # Share of the like keypoints. Few wrong bays reach it, and few right ones do not.
_PRIOR = 60  # Like keypoints that are counted as not distinct, so that a few prove nothing.
_MOST = 1000  # Keypoints that are judged: enough to know the share to within 0.02.


def is_same_wall(warp: Warp, mine: Keypoints) -> bool:
    """Whether the warped source's keypoints single out the target's, `mine`, at their places."""
    pair, pixels = warp.pair, warp.seen.pixels
    seen = Raster(pixels, warp.overlap, Encoding(pixels.dtype, 0.0, 1.0))
    theirs = Keypoints.of(seen, warp.overlap.size * (pair.step / mine.step) ** 2)
    cells = transform(np.linalg.inv(pair.grid), mine.points)
    judged = np.flatnonzero(marked_at(warp.agreed, *cells.T))
    if not len(judged) or not len(theirs.points):
        return False
    judged = judged[:: len(judged) // _MOST + 1]
    points, descriptors = mine.points[judged], mine.descriptors[judged]

    here = _within(points, transform(pair.grid, theirs.points), mine.precision)
    cosines = descriptors @ theirs.descriptors.T
    partners, matches = (cosines * here).argmax(axis=1), (cosines * here).max(axis=1)
    elsewhere = ~_within(points, mine.points, mine.precision)
    rivals = (cosines * ~here).max(axis=1)
    for asked in (descriptors, theirs.descriptors[partners]):
        rivals = np.maximum(rivals, (asked @ mine.descriptors.T * elsewhere).max(axis=1))
    alike = matches > _ALIKE
    distinct = alike & (1 - matches < _RATIO**2 * (1 - rivals))
    return distinct.sum() > _DISTINCT * (alike.sum() + _PRIOR)


def _within(points: np.ndarray, others: np.ndarray, distance: float) -> np.ndarray:
    return cdist(points, others, "sqeuclidean") < distance**2
