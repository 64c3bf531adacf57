"""A source that is only shifted, such as a crop or a rectified close-up: no keypoints needed."""

from collections.abc import Iterator

import numpy as np

from texsynth.fourier import MaskedPicture
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map, transform, translation
from texsynth.registration.flow import MIN_SIDE, contrast_of, merit, pattern
from texsynth.registration.placement import Placement
from texsynth.runtime.threads import parallel_map

_PIXELS = 1 << 19  # Larger pictures are compared at a reduced size.
_CELLS = 48  # The search is made at half size if that leaves this many pixels a side.
_MIN_OVERLAP = 0.1  # Share of the smaller picture.
_CANDIDATES = 3  # Repeated windows make a wrong place look good until it is refined.
_RIVAL = 0.7  # Share of the best peak's merit that another must have.
_PROMISING = 0.4  # NCC.
_SNAP = 0.12  # Target pixels by which a fit may stray from a plain shift and still be one.


def likely_shifts(
    target: Raster, source: Raster, scales: tuple[float, float]
) -> Iterator[np.ndarray]:
    """Homographies for the best peaks of the correlation at the guessed `scales`."""
    sides = (source.shape[0] / scales[0], source.shape[1] / scales[1])
    if min(sides) < MIN_SIDE:
        return
    step = np.sqrt(max(target.known.size, sides[0] * sides[1]) / _PIXELS)
    step = max(step, 1, min(min(*sides, *target.shape) / _CELLS, 2))
    steps = (step * scales[0], step * scales[1])

    def prepared(job: tuple[Raster, tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
        copy = job[0].reduced(job[1], job[0].box, 1)
        return pattern(copy, contrast_of(copy)), copy.known

    mine, theirs = parallel_map(prepared, [(target, (step, step)), (source, steps)])
    top, left = (a - min(a, b) // 3 for a, b in zip(theirs[0].shape, mine[0].shape, strict=True))
    ncc, overlap = MaskedPicture(*mine, (top, left)).correlation(*theirs)
    merits = merit(ncc, overlap)
    merits[overlap < max(_MIN_OVERLAP * min(mine[1].sum(), theirs[1].sum()), MIN_SIDE**2)] = 0
    first = merits.max()
    for _ in range(_CANDIDATES):
        y, x = np.unravel_index(merits.argmax(), merits.shape)
        if merits[y, x] <= _RIVAL * first or ncc[y, x] < _PROMISING:
            return
        merits[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
        shift = translation(top - y, left - x)
        yield grid_map(steps) @ shift @ np.linalg.inv(grid_map((step, step)))


def as_shift(
    placed: Placement, target: Raster, scales: tuple[float, float] | None
) -> np.ndarray | None:
    """The plain shift that a homography amounts to, by whole pixels if it can: they do not blur."""
    corners = placed.box(target.shape).corners
    found = transform(placed.homography, corners)
    whole = max(round(placed.scale_at(corners.mean(axis=0))), 1)
    plain = grid_map(scales or (whole, whole))
    shift = (found - transform(plain, corners)).mean(axis=0)
    for down, across in (shift.round(), shift):
        shifted = translation(down, across) @ plain
        misses = (transform(shifted, corners) - found) / np.diag(plain)[:2]
        if np.abs(misses).max() < _SNAP and np.abs(misses.mean(axis=0)).max() < _SNAP / 3:
            return shifted
    return None
