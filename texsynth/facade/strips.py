"""A facade as strips, its floors or its bays: how each could follow each other, and how odd it is.

Everything here runs down the rows. The bays are the floors of the transposed picture.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import ndimage

from texsynth.facade.floors import find_windows
from texsynth.facade.profiles import row_differences
from texsynth.imaging.edges import evened, slopes
from texsynth.imaging.morphology import dilate
from texsynth.imaging.pictures import luma, pixels_at
from texsynth.imaging.pyramid import blur_known
from texsynth.imaging.raster import Raster
from texsynth.runtime.threads import side_by_side

_WORK_SIDE = 400  # Strips are found on a picture with the area of this square,
_LONGEST_WORK_SIDE = 1600  # and no longer than this, since every two rows are compared.
_WOBBLE = 1.0  # σ in pixels: a join can line up edges that miss each other by this much.
_RIM = 3  # Pixels beside a gap or a surround, whose outline is not the wall's.
_FAINT = 0.02  # A spread below this is noise, and is not amplified.
_BAND = 16  # Columns over which a seam stays about straight.
_REACH = 0.3  # Periods by which a join may be longer or shorter than the windows suggest.
_SAMPLES = 20  # Rows of a floor, at most, on which its oddity is measured.
_BUSY_CLASH = 0.5  # Added on the rows of windows, which a seam avoids.


@dataclass(frozen=True, eq=False)
class Strips:
    """Floors, each known by the row through the middle of its windows.

    Attributes
    ----------
    centres
        (n,) those rows. There are none if nothing repeats.
    busy
        For every row, from 0 on plain wall to 1 through the windows.
    lengths, clashes
        (n, n): if floor b follows floor a, the rows between their centres, and how badly the two
        meet, where unrelated rows clash by 1.
    oddities
        (n,): how much of each is found in no other, such as a door or a sign.
    """

    centres: np.ndarray
    busy: np.ndarray
    lengths: np.ndarray
    clashes: np.ndarray
    oddities: np.ndarray

    @classmethod
    def of(
        cls, features: np.ndarray, known: np.ndarray, centres: np.ndarray, busy: np.ndarray
    ) -> Self:
        if not len(centres):
            return cls.plain(len(busy))
        # In narrow bands, so that a cut sign is not averaged away.
        bands = [slice(left, left + _BAND) for left in range(0, known.shape[1], _BAND)]
        differences = np.stack([row_differences(features[:, at], known[:, at]) for at in bands])
        differences /= differences.mean() + 1e-9
        lengths, clashes = _joins(differences, busy, centres)
        return cls(centres, busy, lengths, clashes, _oddities(differences, centres))

    @classmethod
    def plain(cls, length: int) -> Self:
        """A wall on which nothing repeats."""
        none = np.zeros((0, 0), int)
        return cls(np.zeros(0, int), np.zeros(length), none, none, np.zeros(0))

    @property
    def gains(self) -> np.ndarray:
        """(n, n): the rows that the picture gains if floor b follows floor a."""
        return self.centres[:, None] + self.lengths - self.centres

    def enlarged(self, length: int, step: float) -> Self:
        """The same floors in a picture of `length` rows, `step` of them to one of ours."""
        centres = np.rint((self.centres + 0.5) * step - 0.5).astype(int)
        gains = np.rint(self.gains * step).astype(int)
        rows = (np.arange(length) + 0.5) / step - 0.5
        busy = np.interp(rows, np.arange(len(self.busy)), self.busy)
        return replace(self, centres=centres, busy=busy, lengths=gains + centres - centres[:, None])


def floors_and_bays(picture: Raster, colours: int) -> list[Strips]:
    step = max(picture.known.size**0.5 / _WORK_SIDE, max(picture.shape) / _LONGEST_WORK_SIDE, 1)
    small = picture.reduced(step, picture.box, colours)
    inner = ~dilate(~small.known, _RIM)
    if not inner.any():
        return [Strips.plain(side) for side in picture.shape]
    sizes = slopes(small.pixels, inner)
    edges = evened(sizes, inner)
    features, windows = _features(small.pixels, edges, inner), find_windows(sizes, edges, inner)

    def along(axis: int) -> Strips:
        own, known = (np.ascontiguousarray(each.swapaxes(0, axis)) for each in (features, inner))
        return Strips.of(own, known, *windows[axis]).enlarged(picture.shape[axis], step)

    return side_by_side(partial(along, 0), partial(along, 1))


def _features(colour: np.ndarray, edges: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Brightness, hue and edges on equal terms, so that a red awning tells beside a deep shadow."""
    grey, weights = luma(colour), known[..., None].astype(np.float32)
    layers = [
        blur_known(each, weights, _WOBBLE) for each in (grey, (colour - grey)[..., ::2], edges)
    ]
    return np.dstack(
        [each / (pixels_at(each, known).var(axis=0).sum() ** 0.5 + _FAINT) for each in layers]
    )


def _joins(
    differences: np.ndarray, busy: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Below floor a and above floor b lie two pieces of wall: slide them until they agree."""
    count, period, side = len(centres), int(np.median(np.diff(centres))), len(busy)
    gaps = np.r_[period, np.diff(centres), period]
    slides = np.arange(-int(_REACH * period), int(_REACH * period) + 1)[:, None]
    whole = differences.mean(axis=0)
    lengths, clashes = np.zeros((count, count), int), np.zeros((count, count))
    for a, centre in enumerate(centres):
        tried = np.maximum((gaps[a + 1] + gaps[:-1]) // 2 + slides, 1)  # (slide, b)
        along = np.linspace(0, 1, period)[:, None, None] * tried
        upper, lower = np.rint([centre + along, centres - tried + along]).astype(int)
        shown = (upper < side) & (lower >= 0)
        upper, lower = upper.clip(0, side - 1), lower.clip(0, side - 1)
        best = np.where(shown, whole[upper, lower], 1).mean(axis=0).argmin(axis=0), np.arange(count)
        shown, upper, lower = (each[:, *best] for each in (shown, upper, lower))
        errors = np.where(shown, differences[:, upper, lower], 1)  # (band, row, b)
        # In each band, the seam will find the best place between the windows.
        cuts = errors + _BUSY_CLASH * np.maximum(busy[upper], busy[lower])
        cuts = ndimage.uniform_filter1d(cuts, period // 8 + 1, axis=1).min(axis=1)
        lengths[a] = tried[best]
        clashes[a] = _worst(cuts) + errors.mean(axis=(0, 1)) / 3
    return lengths, clashes


def _oddities(differences: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From the distance of each piece of a band to its like in the other floors."""
    period, side = int(np.median(np.diff(centres))), differences.shape[1]
    step = period // _SAMPLES + 1
    rows, lags = np.ogrid[:side:step, period * 2 // 3 : side - period * 2 // 3 + 1]
    along = differences.reshape(len(differences), -1).take(rows * side + (rows + lags) % side, 1)
    along = ndimage.uniform_filter1d(along, period // 3 // step + 1, axis=1)
    by_floor = np.sort(np.minimum.reduceat(along, np.arange(0, lags.size, period), axis=2))
    nearest = by_floor[..., by_floor.shape[2] // 3]  # So a pair of doors is odd too.
    floors = (centres[:, None] + np.arange(period) - period // 2).clip(0, side - 1) // step
    return _worst(nearest[:, floors.T].reshape(-1, len(centres)))


def _worst(errors: np.ndarray) -> np.ndarray:
    """A mean over the first axis in which one small thing tells."""
    return np.square(errors * errors).mean(axis=0) ** 0.25
