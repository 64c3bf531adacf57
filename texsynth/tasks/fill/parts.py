"""The thick parts of a hole, whose middles are too far from known pixels to be guessed."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import dilate, distance_to

_LEAST_DEPTH = 4  # Up to this, every window on the hole also sees known pixels.
_REACH = 2.0  # A part spans this many times its depth, each way from its deepest pixel.
_OVERHANG = 10  # And this much more, so that scraps at its rim make no parts of their own.
_RING_END = 2.5  # Times its width, past which a ring's weights are negligible.
_MARGIN = 12  # Around a part's copies, so that they hold every window that touches it.
_AS_DEEP = 0.6  # Parts with this share of the first one's depth matter as much as it does...
_MOST = 16  # ...up to this many.


@dataclass(frozen=True, eq=False)
class Part:
    """Some of the hole, weights on the known pixels in a `ring` around it, and a box to copy."""

    core: np.ndarray
    ring: np.ndarray
    box: Box
    centre: np.ndarray
    depth: int


def thick_parts(
    hole: np.ndarray, known: np.ndarray, count: int, rings: tuple[int, ...]
) -> list[Part]:
    """Cover the hole with `count` parts, the deepest first, and more if they are as deep.

    Each comes once for each of the widths in `rings`.
    """
    left, parts = distance_to(~hole), list[Part]()
    while len(parts) < _MOST * len(rings) and (depth := int(left.max())) >= _LEAST_DEPTH:
        if len(parts) >= count * len(rings) and depth < _AS_DEEP * parts[0].depth:
            break
        deepest = np.argwhere(left == depth)
        point = deepest[np.abs(deepest - deepest.mean(axis=0)).sum(axis=1).argmin()]
        reach, near = int(_REACH * depth) + _OVERHANG, np.zeros_like(hole)
        near[tuple(slice(max(at - reach, 0), at + reach + 1) for at in point)] = True
        core = hole & near & dilate(near & (left >= _LEAST_DEPTH), 2 * _LEAST_DEPTH)
        left[near] = 0
        centre = np.argwhere(core).mean(axis=0)
        for ring in (_ring(core, known, width) for width in rings):
            if ring.any():
                parts.append(Part(core, ring, Box.around(core, _MARGIN), centre, depth))
    return parts


def _ring(core: np.ndarray, known: np.ndarray, width: int) -> np.ndarray:
    around, ring = Box.around(core, int(_RING_END * width)), np.zeros(core.shape, np.float32)
    distance = distance_to(core[around])
    ring[around] = np.exp(-distance / width) * (known[around] & (distance < _RING_END * width))
    return ring
