"""How well a repeat will do inside a hole, judged from how well it does on the ring around it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.facade.cores import Core
from texsynth.facade.features import Features
from texsynth.imaging.warp import marked_at, project, sample
from texsynth.runtime.jit import kernel
from texsynth.runtime.threads import in_bands

_POINTS = 1200  # Of the ring that are compared.
_CELLS = 12  # Along the longer side of a core and its ring.
_REACH = 25.0  # Along a clear edge, a cell speaks for the root of this many times as far.
_FAINT = 0.2  # An edge with this share of the mean energy is half clear.
_BESIDE = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
_OVERALL = 0.1  # Weight of the whole ring's error beside that of its nearest stretch.
_FALL = 3.0  # Power of the distance by which a cell loses its say.
_ROUGHNESS_WEIGHT = 1.0  # Without it, a blank wall would beat a window that is slightly off.
_LIGHT_WEIGHT = 0.1  # Light can be corrected, so it counts for less.
_UNSEEN = 0.15  # A stretch of ring that a repeat cannot show counts this much as a mismatch...
_UNSEEN_EDGE = 0.4  # ...and this much more if a line runs through it.
_POWER = 6  # Finite, so that a second good repeat is still worth having as a check on the first.
_MOST_MERIT = 1e5  # Keeps that power within float32.
_NOISE = 1e-6  # Errors below this are all perfect.
_BAND_REPEATS = 12  # Their points make one band of `sample`.


@dataclass(frozen=True, eq=False)
class Ring:
    """A core's ring as `points` that are grouped in `cells`, and some `spots` in the core."""

    points: np.ndarray
    colour: np.ndarray
    weights: np.ndarray
    members: np.ndarray  # Each point's cell.
    cells: np.ndarray
    edges: (
        np.ndarray
    )  # (cell, 2): the direction of its edges, at a length that says how sure it is.
    cell_side: int
    spots: np.ndarray

    @classmethod
    def of(cls, core: Core, view: Features) -> Self:
        points, spots = np.argwhere(core.ring > 0), np.argwhere(core.mask)
        side = max(int(np.ptp(points, axis=0).max()) // _CELLS, 4)
        points, spots = points[:: len(points) // _POINTS + 1], spots[:: len(spots) // _CELLS**2 + 1]
        rows, columns = points.T
        members = np.unique(
            rows // side * (_CELLS * 2) + (columns - columns.min()) // side, return_inverse=True
        )[1]
        weights = core.ring[rows, columns]
        sums = np.stack([np.bincount(members, weights * axis) for axis in points.T], axis=1)
        cells = (sums / np.bincount(members, weights)[:, None]).astype(np.float32)
        edges = _edge_directions(view, points, weights, members)
        return cls(points, view.colour[rows, columns], weights, members, cells, edges, side, spots)

    @cached_property
    def _totals(self) -> np.ndarray:
        return np.bincount(self.members, self.weights).astype(np.float32)

    @cached_property
    def blind(self) -> float:
        """The error of a copy that has nothing to do with the ring."""
        variances = self._moments(self.colour[None], np.ones((1, len(self.points)), bool))[1]
        return 2 * float(variances.sum() / self._totals.sum()) + _NOISE

    def _moments(self, theirs: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Sums over the `seen` points, for each repeat and cell.

        They are the weight; the squares about the mean of the ring, of `theirs` and of their
        difference; and the square of the mean difference.
        """
        moments = np.zeros((5, len(theirs), len(self.cells)), np.float32)
        _add_moments(self.colour, theirs, seen * self.weights, self.members, moments)
        return moments

    def errors(self, homographies: np.ndarray, view: Features) -> np.ndarray:
        """(repeat, cell, 2): the summed root of the error, and the weight that it was summed over.

        Both sides are reduced to pattern, roughness and light over the very same points.
        """

        def moments(start: int, stop: int) -> np.ndarray:
            there = project(homographies[start:stop], self.points)
            return self._moments(sample(view.colour, *there), marked_at(view.usable, *there))

        weights, mine, theirs, pattern, light = np.hstack(
            in_bands(moments, len(homographies), _BAND_REPEATS)
        )
        roughness = (np.sqrt(mine) - np.sqrt(theirs)) ** 2
        errors = pattern + _ROUGHNESS_WEIGHT * roughness + _LIGHT_WEIGHT * light
        unseen = (_UNSEEN + _UNSEEN_EDGE * (self.edges**2).sum(axis=1)) * np.maximum(
            self._totals - weights, 0
        )
        errors, weights = errors + unseen * self.blind, weights + unseen
        # Roots, so that one cell on the edge of a shadow does not outvote all the others.
        return np.stack([np.sqrt(errors * weights), weights], axis=2)

    def predicted(self, ring_errors: np.ndarray, spots: np.ndarray) -> np.ndarray:
        """The (repeat, spot) errors to expect: mostly those of the nearest cells.

        A cell is nearer along its edges, since a line that a repeat meets goes on through the hole.
        """
        down, across = ((spots[:, i, None] - self.cells[:, i]) / self.cell_side for i in (0, 1))
        along = down * self.edges[:, 0] + across * self.edges[:, 1]
        distances = np.sqrt(1 + down * down + across * across - along * along, dtype=np.float32)
        nearness, totals = distances**-_FALL, self._totals
        nearness = nearness / (nearness @ totals)[:, None] + _OVERALL / totals.sum()
        return (
            (ring_errors[..., 0] @ nearness.T) / (ring_errors[..., 1] @ nearness.T)
        ) ** 2 + _NOISE

    def choose(self, predicted: np.ndarray, stakes: np.ndarray, most: int) -> list[int]:
        """Greedily, the repeats that together leave the least error, times each spot's stake."""
        merits = np.minimum(self.blind / predicted, _MOST_MERIT).astype(np.float32) ** _POWER
        stakes = with_floor(stakes)
        total, chosen = np.full(len(self.spots), 0.5**_POWER, np.float32), list[int]()
        for _ in range(min(most, len(merits))):
            remaining = np.exp(np.log(total + merits) / -_POWER) @ stakes  # Faster than a power.
            remaining[chosen] = np.inf
            chosen.append(int(remaining.argmin()))
            total += merits[chosen[-1]]
        return chosen


def with_floor(stakes: np.ndarray) -> np.ndarray:
    """Where the repeats agree, or only one reaches, a place still has to be covered."""
    return stakes + stakes.mean() + _NOISE


def _edge_directions(
    view: Features, points: np.ndarray, weights: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """For each cell, from its structure tensor; shorter than 1, and 0 with no one direction."""
    last = np.subtract(view.usable.shape, 1)
    down, across = (
        view.pattern[*np.minimum(points + step, last).T]
        - view.pattern[*np.maximum(points - step, 0).T]
        for step in np.eye(2, dtype=int)
    )
    clear = view.usable[*(points[:, None] + _BESIDE).clip(0, last).T].all(axis=0)
    doubled = weights * clear * np.square(across + 1j * down)  # Opposite gradients then add up.
    real, imaginary, energy = (
        np.bincount(members, x) for x in (doubled.real, doubled.imag, abs(doubled))
    )
    coherence = np.hypot(real, imaginary) / (energy + _FAINT * energy.mean() + _NOISE)
    angle, length = np.arctan2(imaginary, real) / 2, np.sqrt(1 - 1 / (1 + _REACH * coherence**2))
    return np.stack([np.cos(angle), -np.sin(angle)], axis=1, dtype=np.float32) * np.float32(
        length[:, None]
    )


@kernel
def _add_moments(
    mine: np.ndarray,
    theirs: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    moments: np.ndarray,
) -> None:
    (repeats, points, channels), cells = theirs.shape, moments.shape[2]
    for repeat in range(repeats):
        sums, squares = np.zeros((cells, channels, 3)), np.zeros((cells, 3))
        for point in range(points):
            cell, weight = members[point], np.float64(weights[repeat, point])
            moments[0, repeat, cell] += weight
            for channel in range(channels):
                a, b = mine[point, channel], theirs[repeat, point, channel]
                for kind, value in enumerate((a, b, b - a)):
                    sums[cell, channel, kind] += weight * value
                    squares[cell, kind] += weight * value * value
        for cell in range(cells):
            for kind in range(3):
                level = 0.0
                for channel in range(channels):
                    level += sums[cell, channel, kind] ** 2 / (moments[0, repeat, cell] + 1e-9)
                moments[1 + kind, repeat, cell] = max(squares[cell, kind] - level, 0.0) / channels
                if kind == 2:  # The difference, whose mean is the change of light.
                    moments[4, repeat, cell] = level / channels
