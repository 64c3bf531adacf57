"""A photograph's line segments, and the vanishing points that they run to.

Points are a `Lens`'s ideal ones, as (down, across), with a third coordinate if homogeneous.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from texsynth.imaging.lens import Lens
from texsynth.imaging.morphology import dilate
from texsynth.imaging.raster import Raster
from texsynth.imaging.warp import grid_map, marked_at, transform

_RADIUS = 750  # Pixels, at which segments are found. More is slower, and hardly more exact.
_MOST_ENLARGED = 1.5  # A small picture is, or its windows would be too short to count.
_SHORTEST = 10  # Pixels. Leaves and gravel give shorter ones.
_JITTER, _SKEW = 0.2, 0.004  # An end's σ: in pixels, and in radians, since no wall is quite true.
_INLIER = 3.0  # In σ.
_TRIALS, _VOTERS = 400, 1500
_MOST_ROLL = np.radians(30)  # Of the camera. Beyond it, level lines could pass for upright ones.
_FOCAL_RANGE = (0.55, 5.0)  # In half diagonals: 12 to 110 mm on film.
_MOST_SLANT = np.sin(np.radians(8))  # Of a level direction, as it seems in a cropped picture.
_SURE = 6.0  # In σ. The best of many trials among random lines reaches about 4.
_FAMILIES = 4  # Of level lines: two walls of a corner, and two more across the street.


@dataclass(frozen=True, eq=False)
class Segments:
    ends: np.ndarray  # (n, 2, 2), in the photograph's pixels.
    lens: Lens
    pixel: float  # The size, among ideal points, of the pixels that they were found in.

    @classmethod
    def of(cls, picture: Raster) -> Self:
        """By LSD (Grompone von Gioi et al., "LSD: a line segment detector", IPOL 2012)."""
        lens = Lens(picture.shape)
        step = max(lens.radius / _RADIUS, 1 / _MOST_ENLARGED)
        small = picture.reduced(step, picture.box, 1)
        # The root brings up a wall in shade, whose edges would be too faint to count.
        grey = (255 * np.sqrt(small.grey.clip(0, 1)) + 0.5).astype(np.uint8)
        found = cv2.createLineSegmentDetector().detect(grey)[0] if min(grey.shape) > 2 else None
        ends = np.reshape([] if found is None else found, (-1, 2, 2))[..., ::-1].astype(float)
        is_long = np.hypot(*(ends[:, 1] - ends[:, 0]).T) >= _SHORTEST
        is_outline = marked_at(dilate(~small.known, 5), *ends.mean(axis=1).T)
        ends = transform(grid_map((step, step)), ends[is_long & ~is_outline])
        return cls(ends, lens, step / lens.radius)

    def __getitem__(self, which: np.ndarray) -> Self:
        return replace(self, ends=self.ends[which])

    def longest(self, count: int) -> Self:
        return self[np.argsort(-self.lengths, kind="stable")[:count]]

    @cached_property
    def ideal(self) -> np.ndarray:
        return self.lens.ideal(self.ends)

    @cached_property
    def middles(self) -> np.ndarray:
        return (self.ideal[:, 0] + self.ideal[:, 1]) / 2

    @cached_property
    def halves(self) -> np.ndarray:
        return self.ideal[:, 1] - self.middles

    @cached_property
    def lengths(self) -> np.ndarray:
        return 2 * np.hypot(*self.halves.T)

    def misses(self, points: np.ndarray) -> np.ndarray:
        """In σ, how far each one's end is off the line to homogeneous (..., 3) points."""
        down, across = (points[..., n] - self.middles[:, n] * points[..., 2] for n in (0, 1))
        sigmas = np.hypot(_JITTER * self.pixel, _SKEW * self.lengths / 2)
        offsets = self.halves[:, 0] * across - self.halves[:, 1] * down
        return offsets / (sigmas * np.sqrt(down * down + across * across) + 1e-12)

    def run_to(self, point: np.ndarray, slack: float = 1) -> np.ndarray:
        return np.abs(self.misses(point)) < slack * _INLIER

    def surprise(self, point: np.ndarray) -> float:
        """In σ, how many more run to a point than would if their directions were random."""
        spreads = np.hypot(2 * _JITTER * self.pixel / self.lengths, _SKEW)
        expected = 2 / np.pi * _INLIER * spreads.sum()
        return float((self.run_to(point).sum() - expected) / np.sqrt(expected + 1))


def zenith_of(segments: Segments, rng: np.random.Generator) -> np.ndarray | None:
    """Where upright lines meet."""
    steep = segments[np.abs(segments.halves[:, 1]) < np.abs(segments.halves[:, 0])]
    trials = _crossings(steep, rng)
    is_upright = np.abs(trials[:, 1]) < np.tan(_MOST_ROLL) * np.abs(trials[:, 0])
    return _best(steep, trials[is_upright & (np.abs(trials[:, 2]) < np.abs(trials[:, 0]))])


def level_points(
    segments: Segments, zenith: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Where the families of level lines meet, the strongest first."""
    rest, found = segments[~segments.run_to(zenith, 3)], list[np.ndarray]()
    while len(found) < _FAMILIES:
        trials = _crossings(rest, rng)
        wide, narrow = (_cosines(trials, zenith, focal) for focal in _FOCAL_RANGE)
        is_level = (wide * narrow < 0) | (np.minimum(np.abs(wide), np.abs(narrow)) < _MOST_SLANT)
        if (point := _best(rest, trials[is_level])) is None or rest.surprise(point) < _SURE:
            break
        found.append(point)
        rest = rest[~rest.run_to(point, 1.5)]
    return found


def _cosines(points: np.ndarray, other: np.ndarray, focal: float) -> np.ndarray:
    """Of the angles between directions in space."""
    rays, ray = points * (1, 1, focal), other * (1, 1, focal)
    return rays @ ray / (np.linalg.norm(rays, axis=1) * np.linalg.norm(ray))


def _lines(segments: Segments) -> np.ndarray:
    ends = np.pad(segments.ideal, [(0, 0), (0, 0), (0, 1)], constant_values=1)
    return np.cross(ends[:, 0], ends[:, 1])


def _crossings(segments: Segments, rng: np.random.Generator) -> np.ndarray:
    if len(segments.ends) < 2:
        return np.zeros((0, 3))
    pairs = rng.choice(
        len(segments.ends), (2, _TRIALS), p=segments.lengths / segments.lengths.sum()
    )
    points = np.cross(*_lines(segments)[pairs])
    return points[np.abs(points).max(axis=1) > 1e-12]


def _best(segments: Segments, trials: np.ndarray) -> np.ndarray | None:
    """By RANSAC, and then by reweighted least squares."""
    if not len(trials):
        return None
    segments = segments.longest(_VOTERS)

    def agreement(points: np.ndarray) -> np.ndarray:
        return np.maximum(1 - (segments.misses(points) / _INLIER) ** 2, 0)

    point, lines = (
        trials[np.argmax(agreement(trials[:, None]) @ segments.lengths)],
        _lines(segments),
    )
    for _ in range(3):
        distances = ((point[:2] - segments.middles * point[2]) ** 2).sum(axis=1) + 1e-12
        weights = agreement(point) / (distances * segments.lengths)
        point = np.linalg.eigh((lines.T * weights) @ lines)[1][:, 0]
    return point
