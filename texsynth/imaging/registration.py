"""Finding another picture of the same facade in the target."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from texsynth.fourier import MaskedPicture
from texsynth.imaging import flow
from texsynth.imaging.alignment import align
from texsynth.imaging.consensus import propose_homographies
from texsynth.imaging.features import Features, find_features
from texsynth.imaging.placement import Placement, corners_of
from texsynth.imaging.raster import Raster, grey_of
from texsynth.imaging.warp import grid_map, mapped_grid, transform, translation
from texsynth.runtime.memo import Memo
from texsynth.runtime.threads import parallel_map, side_by_side

_MIN_SIDE = 12  # Of an overlap, in target pixels.
_WORK_PIXELS = 1 << 21  # Larger pictures are compared at a reduced size.
_FEATURE_PIXELS = 1 << 20  # Blobs are sought on a picture of at most this many.
_MIN_FEATURE_PIXELS = 1 << 16  # A smaller picture is doubled, to show its finest blobs.
_FEATURES = 3000  # Matching them costs the square of this.
_TURNS = (0.0, -0.45, 0.45)  # Radians; together they reach a camera rolled by about 35°.
_CANDIDATES = 3  # Repeated windows make a wrong place look good until it is refined.
_MIN_OVERLAP = 0.1  # Share of the smaller picture, for a search by shift.
_SHIFT_CELLS = 48  # A search by shift is made at half size if that leaves this many pixels a side.

# Correlations of the two patterns.
_PROMISING = 0.4
_FOUND = 0.6
_SURE = 0.93
_FLAT = 0.97  # No other place and no flow could do much better.
_FLOW_GAIN = 0.8  # A flow must cut the mismatch to this share, or it is only fitting noise.

_SNAP = 0.12  # Target pixels by which a fit may stray from a plain shift and still be one.
_FIT: dict[str, Any] = {"steps": 6, "points": 4000, "stiffness": (0.0,) * 8}

_known_features: Memo[tuple[Features, np.ndarray]] = Memo(size=8)


def register(
    target: Raster, picture: Raster, scales: tuple[float, float] | None
) -> Placement | None:
    """Place `picture` on `target`, or return None if they do not overlap.

    `scales` is a guess at the picture's pixels to a target pixel, down and across. If it is right
    and the picture is only shifted, the slower search by features is never made.
    """
    if min(*target.shape, *picture.shape) < _MIN_SIDE:
        return None
    found: list[Placement] = []
    by_shift = () if scales is None else _by_shift(target, picture, scales)
    for candidates in (by_shift, _by_features(target, picture)):
        for homography in candidates:
            placed = _refined(target, Placement(picture, homography), scales)
            if placed is not None and placed.likeness >= _FLAT:
                return placed
            if placed is not None and placed.likeness >= _FOUND:
                found.append(placed)
        if any(placed.likeness >= _SURE for placed in found):
            break
    areas = np.array([math.prod(map(len, placed.box(target.shape))) for placed in found])
    merits = _merit(np.array([placed.likeness for placed in found]), areas)
    return found[merits.argmax()] if found else None


def _merit(likeness: np.ndarray, area: np.ndarray) -> np.ndarray:
    """A close match counts for most, but a small one comes by chance more easily."""
    return np.arctanh(np.clip(likeness, 0, 0.999)) * np.maximum(area, 0) ** 0.2


def _step_for(shape: tuple[float, ...], pixels: int) -> float:
    return max(float(np.sqrt(shape[0] * shape[1] / pixels)), 1.0)


def _by_shift(target: Raster, picture: Raster, scales: tuple[float, float]) -> Iterator[np.ndarray]:
    """The best peaks of the correlation at the guessed scale."""
    sides = (picture.shape[0] / scales[0], picture.shape[1] / scales[1])
    if min(sides) < _MIN_SIDE:
        return
    step = max(_step_for(target.shape, _WORK_PIXELS), _step_for(sides, _WORK_PIXELS))
    step = max(step, min(min(*sides, *target.shape) / _SHIFT_CELLS, 2))
    steps = (step * scales[0], step * scales[1])
    mine, theirs = side_by_side(
        lambda: flow.pattern(target.reduced((step, step))),
        lambda: flow.pattern(picture.reduced(steps)),
    )
    top, left = (a - min(a, b) // 3 for a, b in zip(theirs[0].shape, mine[0].shape, strict=True))
    likeness, overlap = MaskedPicture(mine[0], mine[1], (top, left)).correlation(*theirs)
    merit = _merit(likeness, overlap)
    merit[overlap < max(_MIN_OVERLAP * min(mine[1].sum(), theirs[1].sum()), _MIN_SIDE**2)] = 0
    first = merit.max()
    for _ in range(_CANDIDATES):
        y, x = np.unravel_index(merit.argmax(), merit.shape)
        if merit[y, x] <= 0.7 * first or likeness[y, x] < _PROMISING:
            return
        merit[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
        shift = translation(top - y, left - x)
        yield grid_map(steps) @ shift @ np.linalg.inv(grid_map((step, step)))


def _by_features(target: Raster, picture: Raster) -> Iterator[np.ndarray]:
    (mine, my_grid), (theirs, their_grid) = side_by_side(
        lambda: _features(target, _TURNS),
        lambda: _known_features.get(picture.digest, lambda: _features(picture, (0.0,))),
    )
    for homography in propose_homographies(mine, theirs, _CANDIDATES):
        if np.linalg.matrix_rank(homography) == 3:
            yield their_grid @ homography @ np.linalg.inv(my_grid)


def _features(picture: Raster, turns: tuple[float, ...]) -> tuple[Features, np.ndarray]:
    """Features at a working size, and the map from that size to the picture."""
    small = picture.known.size < _MIN_FEATURE_PIXELS
    steps = (0.5 if small else _step_for(picture.shape, _FEATURE_PIXELS),) * 2
    return find_features(*picture.reduced(steps), _FEATURES, turns), grid_map(steps)


def _refined(
    target: Raster, rough: Placement, scales: tuple[float, float] | None
) -> Placement | None:
    """Improve the homography on the pixels, and add a flow if the facade is not flat."""
    box = rough.box(target.shape)
    if min(map(len, box)) < _MIN_SIDE:
        return None
    step = _step_for((len(box[0]), len(box[1])), _WORK_PIXELS)
    grid = grid_map((step, step), (box[0].start, box[1].start))
    fixed = grey_of(Placement(target, np.eye(3)).read(box, 1 / step, 1))
    moving = grey_of(rough.read(box, 1 / step, 1))
    if min(fixed[0].shape) < 2 or (fixed[1] & moving[1]).sum() < _MIN_SIDE**2:
        return None
    mine, theirs = parallel_map(flow.pattern, (fixed, moving))
    weights = (mine[1] & theirs[1]).astype(np.float32)
    change = align(mine[0], weights, theirs, np.eye(3)[None], **_FIT)[0][0]
    likeness = flow.likeness(mine, theirs, *mapped_grid(change, mine[0].shape))
    placed = replace(rough.moved(grid @ change @ np.linalg.inv(grid)), likeness=likeness)
    if not likeness > _PROMISING / 2:
        return None
    if likeness < _FLAT:
        moving = grey_of(placed.read(box, 1 / step, 1))
        shifts = flow.fit_flow(fixed, moving)
        better = flow.likeness(mine, flow.pattern(moving), *flow.displaced(shifts))
        if 1 - better < _FLOW_GAIN * (1 - likeness):
            return replace(placed, likeness=better, flow=shifts * step, flow_grid=grid)
    return _snapped(placed, target, scales)


def _snapped(placed: Placement, target: Raster, scales: tuple[float, float] | None) -> Placement:
    """Prefer a plain shift, by whole pixels if possible: it copies the picture with no blur."""
    corners = corners_of(placed.box(target.shape))
    found = transform(placed.homography, corners)
    whole = max(round(placed.scale_at(corners.mean(axis=0))), 1)
    plain = grid_map(scales or (whole, whole))
    shift = (found - transform(plain, corners)).mean(axis=0)
    for down, across in (shift.round(), shift):
        shifted = translation(down, across) @ plain
        misses = (transform(shifted, corners) - found) / np.diag(plain)[:2]
        if np.abs(misses).max() < _SNAP and np.abs(misses.mean(axis=0)).max() < _SNAP / 3:
            return replace(placed, homography=shifted)
    return placed
