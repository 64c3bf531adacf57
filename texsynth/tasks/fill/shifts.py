"""Shifts, on the picture or on a tilted plane, at which a part's ring or a piece of it recurs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.fourier import MaskedPicture, correlate
from texsynth.imaging.box import Box
from texsynth.imaging.resample import blur
from texsynth.imaging.warp import inside, mapped_grid, marked_at, sample, transform, translation
from texsynth.tasks.fill.looks import Looks
from texsynth.tasks.fill.parts import Part

FOCUS = 12  # Radius of a piece of the ring that is searched for on its own, such as half a window.
_LEAST_RING = 0.15  # Share of the ring that a repeat must show.
_SHOWN_POWER = 0.3  # A peak that shows less of the ring comes more easily by chance.
_FAINT = 0.02  # Ring weights below this are the ripples of resampling.
_MIRROR_SHARE = 3  # Mirror images are this much rarer than plain repeats.
_PIECE_PEAKS = 3  # A piece is ambiguous, so its runners-up are judged too.
_MOST_AREA = 4  # Of a plane's square view, in pictures: round a long strip it would be vast.
_GAP_COST = 0.5  # Of a pixel that a piece's repeat cannot supply, in units of the piece's energy.


@dataclass(frozen=True, eq=False)
class Frame:
    """A part's surroundings and the view to search, both as seen through `to_picture`."""

    to_picture: np.ndarray
    own: np.ndarray
    ring: np.ndarray
    core: np.ndarray
    pattern: np.ndarray
    usable: np.ndarray

    @classmethod
    def of(cls, own: Looks, part: Part, looks: Looks, plane: np.ndarray | None) -> Self:
        """On a `plane`, the view is the picture itself, seen head on."""
        if plane is None:
            return cls(np.eye(3), own.pattern, part.ring, part.core, looks.pattern, looks.usable)
        half = min(max(own.usable.shape), int((_MOST_AREA * own.usable.size) ** 0.5)) // 2
        to_picture = plane @ translation(-half, -half)
        points = mapped_grid(to_picture, (2 * half, 2 * half))
        ring = np.maximum(sample(part.ring, *points), 0) * inside(part.ring.shape, *points)
        pattern, core, usable = (
            sample(own.pattern, *points),
            marked_at(part.core, *points),
            marked_at(own.usable, *points),
        )
        return cls(to_picture, pattern, ring, core, pattern, usable)

    def ring_shifts(self, peaks: int, mirrors: bool) -> np.ndarray:
        """(n, 3, 3) maps from the picture to the view, at which the whole ring correlates best."""
        if not (self.ring > _FAINT).any():
            return np.zeros((0, 3, 3))
        box = Box.around(self.ring > _FAINT)
        values, ring, corner = self.own[box], self.ring[box], (box[0].start, box[1].start)
        down, across = (
            max(side // 2, side - room)
            for side, room in zip(ring.shape, self.usable.shape, strict=True)
        )
        picture, maps = MaskedPicture(self.pattern, self.usable, (down, across)), []
        for way in (1, -1) if mirrors else (1,):
            likeness, overlap = picture.correlation(values[:, ::way], ring[:, ::way])
            shown = overlap / ring.sum()
            merits = (
                likeness * np.maximum(shown, _LEAST_RING) ** _SHOWN_POWER * (shown > _LEAST_RING)
            )
            found = _peaks(merits, peaks if way == 1 else peaks // _MIRROR_SHARE) - (down, across)
            maps.append(self._maps(corner, ring.shape[1], way, found))
        return np.concatenate(maps)

    def piece_shifts(self, count: int, mirrors: bool) -> tuple[np.ndarray, np.ndarray]:
        """Maps at which the `count` busiest pieces of the ring recur, and each piece's centre."""
        side, ways = 2 * FOCUS + 1, (1, -1) if mirrors else (1,)
        centres = self._busiest(count)
        if not centres or min(self.usable.shape) < side:
            return np.zeros((0, 3, 3)), np.zeros((0, 2))
        bell = np.outer(*[np.hanning(side + 2)[1:-1] ** 0.5] * 2)
        padded = [np.pad(layer, FOCUS) for layer in (self.own, self.ring, self.core)]
        filters = []
        for top, left in centres:
            values, ring, core = (layer[top : top + side, left : left + side] for layer in padded)
            weights = ring * bell / ((ring * bell * values**2).sum() + 1e-9)
            # Over the three layers below, this sums to the piece's energy less the squared error.
            gaps = weights * values**2 + _GAP_COST * core * bell / (core * bell).sum()
            terms = np.dstack([2 * weights * values, -weights, -gaps])
            filters += [terms[:, ::way] for way in ways]
        seen = self.pattern * self.usable
        merits = correlate(
            np.dstack([seen, seen * seen, ~self.usable]), np.array(filters, np.float32)
        )
        maps, foci = [], []
        for number, own in enumerate(np.moveaxis(merits, 2, 0)):
            centre, way = np.array(centres[number // len(ways)]), ways[number % len(ways)]
            maps.append(self._maps(centre - FOCUS, side, way, _peaks(own, _PIECE_PEAKS)))
            foci.append(np.tile(transform(self.to_picture, centre), (len(maps[-1]), 1)))
        return np.concatenate(maps), np.concatenate(foci)

    def _busiest(self, count: int) -> list[tuple[int, int]]:
        """Pixels of the core beside the most pattern, a piece's radius apart."""
        if not self.core.any():
            return []
        box, centres = Box.around(self.core, FOCUS), list[tuple[int, int]]()
        energy = blur((self.own[box] * self.ring[box]) ** 2, FOCUS / 3) * self.core[box]
        while len(centres) < count and energy.max() > 0:
            row, column = divmod(int(energy.argmax()), energy.shape[1])
            energy[
                max(row - FOCUS, 0) : row + FOCUS + 1, max(column - FOCUS, 0) : column + FOCUS + 1
            ] = 0
            centres.append((row + box[0].start, column + box[1].start))
        return centres

    def _maps(
        self, corner: np.ndarray | tuple[int, int], width: int, way: int, found: np.ndarray
    ) -> np.ndarray:
        """From a template at `corner`, mirrored if `way` is -1, to where it is `found`."""
        moves = np.tile(np.diag([1.0, way, 1.0]), (len(found), 1, 1))
        moves[:, :2, 2] = found + np.array(
            [-corner[0], -corner[1] if way == 1 else corner[1] + width - 1]
        )
        return self.to_picture @ moves @ np.linalg.inv(self.to_picture)


def _peaks(merits: np.ndarray, most: int) -> np.ndarray:
    """The highest positive local maxima."""
    padded = np.pad(merits, 1)
    highest = np.maximum(np.maximum(padded[:-2], padded[2:]), padded[1:-1])
    highest = np.maximum(np.maximum(highest[:, :-2], highest[:, 2:]), highest[:, 1:-1])
    peaks = np.argwhere((padded[1:-1, 1:-1] == highest) & (highest > 0))
    return peaks[np.argsort(-highest[peaks[:, 0], peaks[:, 1]], kind="stable")[:most]]
