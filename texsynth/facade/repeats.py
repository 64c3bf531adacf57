"""Where else the surroundings of a hole appear: shifted or mirrored, on the facade's plane.

Matching patches vote for their offsets, and the dominant offsets are the facade's repeats (He and
Sun 2012). In perspective, the offsets are measured on each plane (Huang et al. 2014).
"""

from dataclasses import dataclass

import numpy as np

from texsynth.facade.cores import Core
from texsynth.imaging.peaks import modes
from texsynth.imaging.warp import project

_SECTORS = 8  # Of a ring, that each propose offsets too.
_MIRROR_SHARE = 3  # Mirror images are this much rarer than plain repeats.


@dataclass(frozen=True, eq=False)
class Matches:
    """Patches at (n, 2) `points` resemble those at (n, k, 2) `places`, mirrored if `way` is -1."""

    points: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    way: int

    def dominant(self, core: Core, plane: np.ndarray, count: int) -> np.ndarray:
        """(m, 3, 3) maps that move along a plane by the commonest offsets on a core's ring."""
        nearness = core.ring[*self.points.astype(int).T]
        near, to_plane = nearness > 0, np.linalg.inv(plane)[None]
        here, there = (
            np.hstack([axis.T for axis in project(to_plane, points[near].reshape(-1, 2))])
            for points in (self.points, self.places)
        )
        offsets = there - np.repeat(here * (1, self.way), self.places.shape[1], axis=0)
        weights = (self.weights[near] * nearness[near, None]).ravel()
        sound = (weights > 0) & (np.abs(offsets) < 2 * max(core.ring.shape)).all(axis=1)
        count //= _MIRROR_SHARE if self.way < 0 else 1
        found = [modes(offsets[sound], weights[sound], count)]
        if self.way > 0:  # A roofline or half a window is outvoted, except in its own sector.
            turns = np.arctan2(*(self.points[near] - core.centre).T) / (2 * np.pi)
            sectors = (np.floor(turns * _SECTORS) % _SECTORS).repeat(self.places.shape[1])
            for sector in range(_SECTORS):
                own = sound & (sectors == sector)
                found.append(modes(offsets[own], weights[own], count // _SECTORS))
        peaks = np.unique(np.concatenate(found), axis=0)
        moves = np.tile(np.diag([1.0, self.way, 1.0]), (len(peaks), 1, 1))
        moves[:, :2, 2] = peaks
        return plane @ moves @ to_plane


@dataclass(frozen=True, eq=False)
class Repeat:
    """A `homography` from the picture to one of its views, and its errors on a `Ring`."""

    view: int
    homography: np.ndarray
    ring_errors: np.ndarray

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.homography) < 0)
