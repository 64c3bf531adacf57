"""The cores of a hole: thick places, too far from known pixels to be guessed patch by patch."""

from dataclasses import dataclass

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import dilate, distance_to

_LEAST_DEPTH = 4  # Up to this, every patch on the hole also sees known pixels.
_REACH = 2.0  # A core spans this many times its depth, each way from its deepest pixel.
_OVERHANG = 10  # And this much more, so that scraps at its rim make no cores of their own.
_RING_END = 2.5  # Times its width, past which a ring's weights are negligible.
_MARGIN = 12  # Around a core's copies, so that they hold every patch that touches it.
_AS_DEEP = 0.6  # Cores with this share of the first one's depth matter as much as it does...
_MOST = 16  # ...up to this many.


@dataclass(frozen=True, eq=False)
class Core:
    """Its `mask`, weights on the known pixels in a `ring` around it, and a `box` to copy."""

    mask: np.ndarray
    ring: np.ndarray
    box: Box
    centre: np.ndarray
    depth: int


def hole_cores(
    hole: np.ndarray, known: np.ndarray, count: int, rings: tuple[int, ...]
) -> list[Core]:
    """Cover the hole with `count` cores, the deepest first, and more if they are as deep.

    Each comes once for each of the widths in `rings`.
    """
    left, cores = distance_to(~hole), list[Core]()
    while len(cores) < _MOST * len(rings) and (depth := int(left.max())) >= _LEAST_DEPTH:
        if len(cores) >= count * len(rings) and depth < _AS_DEEP * cores[0].depth:
            break
        deepest = np.argwhere(left == depth)
        point = deepest[np.abs(deepest - deepest.mean(axis=0)).sum(axis=1).argmin()]
        reach, near = int(_REACH * depth) + _OVERHANG, np.zeros_like(hole)
        near[tuple(slice(max(at - reach, 0), at + reach + 1) for at in point)] = True
        mask = hole & near & dilate(near & (left >= _LEAST_DEPTH), 2 * _LEAST_DEPTH)
        left[near] = 0
        centre = np.argwhere(mask).mean(axis=0)
        for ring in (_ring(mask, known, width) for width in rings):
            if ring.any():
                cores.append(Core(mask, ring, Box.around(mask, _MARGIN), centre, depth))
    return cores


def _ring(mask: np.ndarray, known: np.ndarray, width: int) -> np.ndarray:
    around, ring = Box.around(mask, int(_RING_END * width)), np.zeros(mask.shape, np.float32)
    distance = distance_to(mask[around])
    ring[around] = np.exp(-distance / width) * (known[around] & (distance < _RING_END * width))
    return ring
