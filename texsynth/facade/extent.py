"""Where a wall lies in a photograph: the rectangle on it in which its lines cross upright ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from texsynth.facade.vanishing import Segments

_CELL = 0.02  # Half diagonals, as are the next two.
_REACH = 0.035  # σ over which level and upright lines count as crossing: about half a window.
_DENSE = 2.5  # Length of line per area, from which a place is more wall than not.
_BLANK = 0.1  # What a cell with no lines costs, where one full of them gains 1.
_BLANK_BELOW = 0.25  # And below eye level, where kerbs and posts cross too.
_PILASTERS = 0.5  # What upright lines alone are worth, above or below the rest of a wall.
_DEEPEST = 3.0  # Times as far as its near end, beyond which a wall is a smear.


@dataclass(frozen=True, eq=False)
class Evidence:
    """A grid of ideal `points`, and from 0 to 1 how much each wall's lines show at each."""

    points: np.ndarray
    walls: np.ndarray
    rivals: np.ndarray  # Likewise, for the level lines that are not that wall's.
    upright: np.ndarray  # And for upright lines alone.

    @classmethod
    def of(cls, segments: Segments, zenith: np.ndarray, level: Sequence[np.ndarray]) -> Self:
        sides = np.divide(segments.lens.shape, segments.lens.radius)
        edges = [np.linspace(-side / 2, side / 2, int(side / _CELL) + 2) for side in sides]
        counts = np.ceil(segments.lengths / _CELL * 2).astype(int)
        owners = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners] + 0.5) / counts[
            owners
        ]
        samples = segments.middles[owners] + (2 * along[:, None] - 1) * segments.halves[owners]

        def presence(shares: np.ndarray) -> np.ndarray:
            weights = (shares * segments.lengths / counts)[owners] / _CELL**2
            density = np.histogramdd(samples, edges, weights=weights)[0]
            density = ndimage.gaussian_filter(density, _REACH / _CELL).ravel()
            return density / (density + _DENSE)

        upright = segments.run_to(zenith)
        members = np.array([segments.run_to(point) & ~upright for point in level])
        shares = members / np.maximum(members.sum(axis=0), 1)  # The horizon is on every wall.
        centres = np.meshgrid(*((each[1:] + each[:-1]) / 2 for each in edges), indexing="ij")
        walls, rivals = (
            np.sqrt(presence(upright) * np.array([presence(each) for each in lines]))
            for lines in (shares, members.any(axis=0) & ~members)
        )
        return cls(np.stack(centres, axis=-1).reshape(-1, 2), walls, rivals, presence(upright))

    def gains(self, wall: int) -> np.ndarray:
        own, rival = self.walls[wall], self.rivals[wall]
        return np.minimum(own, 2 * (own - rival / 1.3)) - _BLANK

    def centroid(self, wall: int) -> np.ndarray:
        """Of the cells that show a wall most."""
        weights = np.maximum(self.gains(wall), 1e-9) ** 2
        return weights @ self.points / weights.sum()

    def near(self, point: np.ndarray) -> np.ndarray:
        """A weight for each cell."""
        return np.exp(-np.hypot(*(self.points - point).T) / (3 * _REACH))


def best_rectangle(
    evidence: Evidence, wall: int, plane: np.ndarray, at: np.ndarray | None
) -> tuple[float, np.ndarray]:
    """The gain of the best rectangle on the `plane`, and its top left and bottom right corners."""
    rays = (
        np.column_stack([evidence.points, np.ones(len(evidence.points))]) @ np.linalg.inv(plane).T
    )
    gains, nearness = evidence.gains(wall), rays[:, 2]
    seen = nearness > max(np.max(nearness[gains > 0], initial=0) / (2 * _DEEPEST), 1e-6)
    places, gains, nearness = rays[seen, :2] / rays[seen, 2:], gains[seen], nearness[seen]
    if not (gains > 0).any():
        return 0.0, np.zeros((2, 2))
    pin = None if at is None else np.argmin(np.hypot(*(evidence.points[seen] - at).T))
    own = np.maximum(evidence.walls[wall], _PILASTERS * evidence.upright)[seen]
    own -= np.where(places[:, 0] > 0, _BLANK_BELOW, _BLANK)
    corners, within = np.zeros((2, 2)), np.ones((2, len(gains)), bool)
    for axis in 1, 0, 1, 0:
        # One wall stands beside another, and not above it: there, other lines are a car or a roof.
        counted = (own, gains)[axis] * within[1 - axis]
        corners[:, axis] = _best_run(places[:, axis], counted, pin)
        within[axis] = (places[:, axis] >= corners[0, axis]) & (places[:, axis] <= corners[1, axis])
        inside = within.all(axis=0)
        farthest = nearness[inside].max() / _DEEPEST
        farthest = farthest if pin is None else min(farthest, nearness[pin] / 1.5)
        gains = np.where(nearness < farthest, -_BLANK, gains)
    return float(gains[inside].sum()), corners


def _best_run(places: np.ndarray, gains: np.ndarray, pin: np.integer | None) -> np.ndarray:
    """The ends of the interval with the largest sum, which holds the place numbered `pin`."""
    order = np.argsort(places, kind="stable")
    sums = np.r_[0, np.cumsum(gains[order])]
    if pin is None:
        last = int(np.argmax(sums[1:] - np.minimum.accumulate(sums[:-1])))
        middle = last
    else:
        middle = int(np.flatnonzero(order == pin)[0])
        last = middle + int(np.argmax(sums[middle + 1 :]))
    first = middle - int(np.argmin(sums[middle::-1]))
    return places[order[[first, last]]]
