"""What a mask that is a little too tight has left of the object around the hole."""

import itertools

import numpy as np
from scipy import ndimage

from texsynth.imaging.box import Box
from texsynth.imaging.morphology import dilate
from texsynth.imaging.raster import Raster
from texsynth.tasks.fill.regions import surroundings

_WIDTH = 3  # Masks miss by up to two pixels, and the object's soft edge takes one more.
_RAY = np.r_[0, _WIDTH : 3 * _WIDTH]  # Steps out from the rim: itself, and the wall beyond it.
_CELL = 24  # Steps are averaged over 3×3 cells of this side, so that the wall's pattern cancels.
_LEAST_PIXELS = 24  # Of the rim there; fewer differ by chance.
_STEP = 0.08  # From the rim to the wall: less tints no fill visibly...
_TIMES_USUAL = 3.0  # ...and on average it must dwarf the next step, from the wall to the wall.
_LEAST_SHARE = 1 / 3  # Of a hole's rim. A cornice may run along one side of it.
_NEIGHBOURS = np.array([way for way in itertools.product((-1, 0, 1), repeat=2) if any(way)])


def leftover_rim(picture: Raster, hole: np.ndarray) -> np.ndarray:
    """Known pixels around those holes whose rim is unlike the wall just beyond it."""
    rim = np.zeros_like(hole)
    for region in surroundings(hole):
        near = Box.around(region.hole, _RAY[-1] + 1)
        samples, known, whole, found = (
            each[region.box][near] for each in (picture.samples, picture.known, hole, rim)
        )
        found |= _leftover(Raster(samples, known, picture.encoding), whole)
    return rim


def _leftover(picture: Raster, hole: np.ndarray) -> np.ndarray:
    rays = _rays(hole, picture.known)
    colours = picture.encoding.decode(picture.samples[rays[..., 0], rays[..., 1]])
    rim, wall, further = colours[0], colours[1], colours[1 + _WIDTH]
    means, counts = _local_means(np.hstack([rim - wall, wall - further]), rays[0] // _CELL)
    step, usual = (np.abs(part).max(axis=1) for part in np.hsplit(means, 2))
    # A stripe or a joint comes again further out.
    is_new = np.abs(colours[1:] - rim).max(axis=2).min(axis=0) > _STEP
    differs = is_new & (step > _STEP + _TIMES_USUAL * usual) & (counts >= _LEAST_PIXELS)
    if not differs.any():
        return np.zeros_like(hole)
    labels, count = ndimage.label(dilate(hole, _WIDTH))
    flagged, lengths = (
        np.bincount(labels[*rays[0].T], each, count + 1) for each in (differs, None)
    )
    return (flagged > _LEAST_SHARE * lengths)[labels] & picture.known


def _rays(hole: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(step, n, 2) known points, on rays straight out from the rim."""
    rim = np.stack(np.divmod(np.flatnonzero(dilate(hole, 1) & known), hole.shape[1]), axis=1)
    last = np.subtract(hole.shape, 1)
    inwards = sum(hole[*(rim + way).clip(0, last).T][:, None] * way for way in _NEIGHBOURS)
    rays = (rim - np.sign(inwards) * _RAY[:, None, None]).clip(0, last)
    return rays[:, known[rays[..., 0], rays[..., 1]].all(axis=0)]


def _local_means(values: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of (n, C) values, the mean and the number of those in and around its cell."""
    shape = cells.max(axis=0, initial=0) + 1
    numbers = cells[:, 0] * shape[1] + cells[:, 1]
    sums = [np.bincount(numbers, each, shape.prod()).reshape(shape) for each in (*values.T, None)]
    around = ndimage.correlate(np.dstack(sums), np.ones((3, 3, 1)), mode="constant")[*cells.T]
    return around[:, :-1] / around[:, -1:], around[:, -1]
