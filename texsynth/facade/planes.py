"""The facade's plane in a photograph, from the points where its edges would meet.

A plane is a homography from (row, column) on the facade, seen head on, to the picture. Its origin
is at a chosen centre, where its pixels are about the size of the picture's.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.morphology import dilate
from texsynth.imaging.resample import blur

_EDGE_BLUR = 1.5  # Pixels over which an edge's direction is averaged.
_EDGES = 1500  # The strongest ones, which are plenty to place a point.
_STRAIGHTNESS = 0.9  # Coherence of the gradients below which a spot is a corner or texture.
_TRIALS = 160  # Pairs of edges tried; a family with a fifth of the edges is then missed 1 in 700.
_TOLERANCE = 0.035  # Sine of the angle by which an edge may miss its vanishing point.
_FAMILIES = 3  # Upright, level, and a second wall or the diagonal of a grid.
_LEAST_SUPPORT = 0.1  # Share of the edges; chance alone gives a quarter of this.
_LEAST_TILT = 0.12  # Change of depth across the picture below which a facade counts as head on.
_LEAST_ANGLE = 0.08  # Sine of the angle between a plane's two axes.


@dataclass(frozen=True)
class Edges:
    """Points on straight edges, and each one's line as (unit normal, offset)."""

    points: np.ndarray
    lines: np.ndarray
    side: int

    @classmethod
    def of(cls, brightness: np.ndarray, known: np.ndarray) -> Self:
        gradient = np.gradient(np.pad(blur(brightness[..., 0], 0.8), 1, "edge"))
        down, across = (part[1:-1, 1:-1] for part in gradient)
        tensor = blur(np.dstack([down * down, across * across, down * across]), _EDGE_BLUR)
        yy, xx, xy = tensor[::2, ::2].transpose(2, 0, 1)
        strength = np.sqrt((yy - xx) ** 2 + 4 * xy * xy)
        straight = (strength > _STRAIGHTNESS * (yy + xx)) & ~dilate(~known, 5)[::2, ::2]
        points = np.argwhere(straight)
        points = points[np.argsort(-strength[straight], kind="stable")[: 3 * _EDGES : 3]]
        at = tuple(points.T)
        angle = 0.5 * np.arctan2(2 * xy[at], (yy - xx)[at])
        normals, places = np.stack([np.cos(angle), np.sin(angle)], axis=1), 2.0 * points
        lines = np.column_stack([normals, -(normals * places).sum(axis=1)])
        return cls(places, lines, max(known.shape))

    def planes_at(self, centre: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """The tilted planes that the edges around `centre` suggest; none if it is seen head on."""
        meetings = self._vanishing_points(centre, rng)
        planes = []
        for first, second in itertools.combinations(meetings, 2):
            plane = plane_through(first, second, centre)
            area = abs(np.linalg.det(plane))
            if np.hypot(*plane[2, :2]) * self.side > _LEAST_TILT and area > _LEAST_ANGLE:
                planes.append(plane @ np.diag([area**-0.5, area**-0.5, 1]))
        return planes

    def _vanishing_points(self, centre: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        weights = 1 / (1 + ((self.points - centre) ** 2).sum(axis=1) / (self.side / 4) ** 2)
        enough, found = _LEAST_SUPPORT * weights.sum(), list[np.ndarray]()
        while len(found) < _FAMILIES and weights.sum() > enough:
            pairs = rng.choice(len(weights), (2, _TRIALS), p=weights / weights.sum())
            trials = np.cross(*self.lines[pairs])
            point = trials[np.argmax(self._agreement(trials) @ weights)]
            for _ in range(3):
                point = self._refitted(point, weights)
            agreement = self._agreement(point[None])[0]
            if agreement @ weights < enough:
                break
            found.append(point)
            weights = weights * (self._agreement(point[None], 3 * _TOLERANCE)[0] == 0)
        return found

    @cached_property
    def _powers(self) -> np.ndarray:
        return np.vstack([np.ones(len(self.points)), self.points.T, (self.points**2).sum(axis=1)])

    def _distances(self, meetings: np.ndarray) -> np.ndarray:
        """Squared, from each edge to each homogeneous point, in that point's own scale."""
        y, x, depth = meetings.T
        terms = np.stack([y * y + x * x, -2 * y * depth, -2 * x * depth, depth * depth], axis=1)
        return np.maximum(terms @ self._powers, 1e-30)

    def _agreement(self, meetings: np.ndarray, tolerance: float = _TOLERANCE) -> np.ndarray:
        sines = np.square(meetings @ self.lines.T / tolerance) + 1e-30
        sines /= self._distances(meetings)
        return np.maximum(1 - sines, 0)

    def _refitted(self, point: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weights = weights * self._agreement(point[None])[0] / self._distances(point[None])[0]
        scale = np.array([1, 1, 1 / self.side])
        lines = self.lines * scale
        return np.linalg.eigh((lines.T * weights) @ lines)[1][:, 0] * scale


def plane_through(first: np.ndarray, second: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The plane whose axes vanish at two homogeneous points; the more upright one comes first."""
    axes = np.stack([first, second], axis=1)
    directions = axes[:2] - centre[:, None] * axes[2]
    lengths = np.hypot(*directions) + 1e-30
    upright_first = np.argsort(-np.abs(directions[0]) / lengths, kind="stable")
    return np.column_stack([(axes / lengths)[:, upright_first], [*centre, 1]])


def plane_of_corners(corners: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The plane on which four points, in order around it, make a rectangle."""
    points = np.column_stack([corners, np.ones(4)])
    sides = np.cross(points, np.roll(points, -1, axis=0))
    return plane_through(np.cross(sides[0], sides[2]), np.cross(sides[1], sides[3]), centre)
