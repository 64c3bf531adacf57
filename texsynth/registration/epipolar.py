"""The geometry of relief: plane plus parallax (Kumar, Anandan and Hanna 1994).

Once a source is warped by one plane of the scene, all that stands off that plane is displaced along
lines through one point, the epipole: p' ≃ p + γ·e. The parallax γ is linear in p on any plane.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

SIDEWAYS = np.array([0.0, 1.0, 0.0])

_TOLERANCE = 0.7  # Pixels by which a pair may miss its epipolar line.
_TELLING = 3.0  # Pixels; a shorter step lies on almost any line.
_MIN_PAIRS = 20  # Of those; mismatches give up to about ten.
_TRIALS = 300  # Finds it from a sixth of the pairs, all but 1 time in 4000.
_FARTHEST = 1e4  # Picture sizes; an epipole beyond this is as good as at infinity.
_NEAREST = 0.15  # Picture sizes; nearer to the epipole there is hardly any parallax.


def epipole_of(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """The homogeneous point at which the lines through most (n, 2) pairs meet, by RANSAC.

    If too few pairs tell, the photographer is taken to have stepped sideways.
    """
    off_plane = np.linalg.norm(there - here, axis=1) > 2 * _TOLERANCE
    if off_plane.sum() < _MIN_PAIRS:
        return SIDEWAYS
    here, there, ones = here[off_plane], there[off_plane], np.ones(off_plane.sum())
    lines = np.cross(np.column_stack([here, ones]), np.column_stack([there, ones]))

    def misses(points: np.ndarray) -> np.ndarray:
        rays = points[:, None, :2] - here * points[:, None, 2:]
        distances = (np.abs(points @ lines.T) + 1e-9) / (np.hypot(*rays.T).T + 1e-12)
        return distances / _TOLERANCE

    trials = np.cross(*lines[np.random.default_rng(0).integers(len(lines), size=(2, _TRIALS))])
    point = trials[np.maximum(1 - misses(trials) ** 2, 0).sum(axis=1).argmax()]
    units = np.array([1, 1, 1 / np.abs(here).max()])
    for _ in range(3):
        weights = 1 / (1 + 4 * misses(point[None])[0] ** 2) ** 2
        point = np.linalg.eigh(((lines * units).T * weights) @ (lines * units))[1][:, 0] * units
    telling = np.linalg.norm(there - here, axis=1) > _TELLING
    return point if (telling & (misses(point[None])[0] < 1)).sum() >= _MIN_PAIRS else SIDEWAYS


def parallax(
    epipole: np.ndarray, points: np.ndarray, flow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The γ that comes nearest to a `flow` at (..., 2) points, and the flow that this leaves."""
    rays = epipole[:2] - (points + flow) * epipole[2]
    gamma = (flow * rays).sum(axis=-1) / ((rays * rays).sum(axis=-1) + 1e-12)
    return gamma, flow - gamma[..., None] * rays


@dataclass(frozen=True, eq=False)
class LogPolar:
    """A grid whose rows are epipolar lines, wherever the epipole lies.

    A point is the complex number row + i·column. Cell (i, j) is at
    `centre` + `heading`·exp(`first` + `pitch`·(j + i·i)).
    """

    centre: complex
    heading: complex
    pitch: float
    first: complex
    shape: tuple[int, int]

    @classmethod
    def about(cls, epipole: np.ndarray, shape: tuple[int, int], margin: int) -> Self:
        """Over a picture of `shape`, with `margin` more columns at each end."""
        middle, size = complex(*shape) / 2, max(shape)
        offset = complex(*epipole[:2]) - middle * epipole[2]
        depth = np.copysign(max(abs(epipole[2]), abs(offset) / (_FARTHEST * size)), epipole[2])
        centre = middle + offset / depth
        rays = np.linspace(0, shape[0], 65)[:, None] + 1j * np.linspace(0, shape[1], 65) - centre
        rays = rays[np.abs(rays) > _NEAREST * size]
        heading = np.exp(1j * np.angle(middle - centre))
        logs, pitch = np.log(rays / heading), 1 / np.abs(rays).mean()
        first = complex(logs.real.min() - margin * pitch, logs.imag.min())
        rows, columns = np.ptp(logs.imag) / pitch, np.ptp(logs.real) / pitch + 2 * margin
        return cls(centre, heading, pitch, first, (int(rows) + 2, int(columns) + 2))

    def points(self) -> np.ndarray:
        """The picture's (row, column) at each cell."""
        rows, columns = np.ogrid[: self.shape[0], : self.shape[1]]
        rays = np.exp(self.first + 1j * self.pitch * rows) * np.exp(self.pitch * columns)
        return _split(self.centre + self.heading * rays)

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `points`."""
        rays = (_joined(points) - self.centre) / self.heading
        logs = np.stack([np.angle(rays), np.log(np.abs(rays) + 1e-9)], axis=-1)
        return (logs - (self.first.imag, self.first.real)) / self.pitch

    def flow(self, points: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What moves each point along its row by so many `columns`."""
        return _split((_joined(points) - self.centre) * np.expm1(self.pitch * columns))


def _joined(points: np.ndarray) -> np.ndarray:
    return points[..., 0].astype(float) + 1j * points[..., 1].astype(float)


def _split(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1, dtype=np.float32)
