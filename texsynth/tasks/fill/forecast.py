"""How well a repeat will do inside a hole, judged from how well it does on the ring around it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.warp import marked_at, project, sample
from texsynth.tasks.fill.looks import Looks
from texsynth.tasks.fill.parts import Part

_POINTS = 1200  # Of the ring that are compared.
_CELLS = 12  # Along the longer side of a part and its ring.
_OVERALL = 0.1  # Weight of the whole ring's error beside that of its nearest stretch.
_FALL = 3.0  # Power of the distance by which a cell loses its say.
_ROUGHNESS_WEIGHT = 1.0  # Without it, a blank wall would beat a window that is slightly off.
_LIGHT_WEIGHT = 0.1  # Light can be corrected, so it counts for less.
_UNSEEN = 0.15  # A stretch of ring that a repeat cannot show counts this much as a mismatch.
_POWER = 6  # Finite, so that a second good repeat is still worth having as a check on the first.
_NOISE = 1e-6  # Errors below this are all perfect.


@dataclass(frozen=True, eq=False)
class Forecaster:
    """A part's ring as `points` that are grouped in `cells`, and some `spots` in its core."""

    points: np.ndarray
    colour: np.ndarray
    shares: np.ndarray  # (point, cell): the ring's weights.
    cells: np.ndarray
    cell_side: int
    spots: np.ndarray

    @classmethod
    def of(cls, part: Part, looks: Looks) -> Self:
        points, spots = np.argwhere(part.ring > 0), np.argwhere(part.core)
        side = max(int(np.ptp(points, axis=0).max()) // _CELLS, 4)
        points, spots = points[:: len(points) // _POINTS + 1], spots[:: len(spots) // _CELLS**2 + 1]
        rows, columns = points.T
        members = np.unique(
            rows // side * (_CELLS * 2) + (columns - columns.min()) // side, return_inverse=True
        )[1]
        shares = np.zeros((len(points), members.max() + 1), np.float32)
        shares[np.arange(len(points)), members] = part.ring[rows, columns]
        cells = (shares.T @ points / shares.sum(axis=0)[:, None]).astype(np.float32)
        return cls(points, looks.colour[rows, columns], shares, cells, side, spots)

    @cached_property
    def blind(self) -> float:
        """The error of a copy that has nothing to do with the ring."""
        variances = self._moments(self.colour[None], np.ones((1, len(self.points))))[0]
        return 2 * float(variances.sum() / self.shares.sum()) + _NOISE

    def _moments(self, values: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's weighted sum of squares about its mean colour, and that of the mean."""
        planes = np.ascontiguousarray(values.transpose(2, 0, 1))
        shown = planes * seen
        means = ((shown @ self.shares) ** 2).mean(axis=0) / (seen @ self.shares + 1e-9)
        return np.maximum((shown * planes).mean(axis=0) @ self.shares - means, 0), means

    def ring_errors(self, homographies: np.ndarray, looks: Looks) -> np.ndarray:
        """(repeat, cell, 2): the summed root of the error, and the weight that it was summed over.

        Both sides are reduced to pattern, roughness and light over the very same points.
        """
        there = project(homographies, self.points)
        seen, theirs = (
            marked_at(looks.usable, *there).astype(np.float32),
            sample(looks.colour, *there),
        )
        pattern, light = self._moments(theirs - self.colour, seen)
        mine, other = (
            np.sqrt(self._moments(each, seen)[0]) for each in (self.colour[None], theirs)
        )
        errors = pattern + _ROUGHNESS_WEIGHT * (mine - other) ** 2 + _LIGHT_WEIGHT * light
        weights = seen @ self.shares
        unseen = _UNSEEN * (self.shares.sum(axis=0) - weights)
        errors, weights = np.maximum(errors + unseen * self.blind, 0), weights + unseen
        # Roots, so that one cell on the edge of a shadow does not outvote all the others.
        return np.stack([np.sqrt(errors * weights), weights], axis=2)

    def expected(self, ring_errors: np.ndarray, spots: np.ndarray) -> np.ndarray:
        """The (repeat, spot) errors to expect: mostly those of the nearest cells."""
        down, across = ((spots[:, i, None] - self.cells[:, i]) / self.cell_side for i in (0, 1))
        distances = np.sqrt(1 + down * down + across * across, dtype=np.float32)
        nearness, totals = distances**-_FALL, self.shares.sum(axis=0)
        nearness = nearness / (nearness @ totals)[:, None] + _OVERALL / totals.sum()
        return (
            (ring_errors[..., 0] @ nearness.T) / (ring_errors[..., 1] @ nearness.T)
        ) ** 2 + _NOISE

    def choose(self, expected: np.ndarray, most: int) -> list[int]:
        """Greedily, the repeats that together leave the least error at the core's spots."""
        merits = (self.blind / expected.astype(float)) ** _POWER
        total, chosen = np.full(len(self.spots), 0.5**_POWER), list[int]()
        for _ in range(min(most, len(merits))):
            remaining = ((total + merits) ** (-1 / _POWER)).sum(axis=1)
            remaining[chosen] = np.inf
            chosen.append(int(remaining.argmin()))
            total += merits[chosen[-1]]
        return chosen
