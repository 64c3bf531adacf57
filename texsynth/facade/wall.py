"""A wall in a photograph, and the rectangle on it to show head on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from texsynth.facade.camera import Camera, calibrated
from texsynth.facade.extent import Evidence, best_rectangle
from texsynth.facade.vanishing import Segments, level_points, zenith_of
from texsynth.imaging.lens import Lens
from texsynth.imaging.warp import transform, translation

_NARROW = 0.7  # Width over height. A narrower wall may be a pier or a post, and counts for less.
_LEAST_SUPPORT = 8.0  # In σ, by which a wall's level and its upright lines must each beat chance.
_SLACK = 3.0  # Times the usual tolerance, since a lens that is yet to be measured bends lines.
_ROUNDS = 2  # Of choosing segments and fitting the camera to them.
_FITTED = 500  # Segments of a family. More take longer, and add nothing.
_CORNER_WEIGHT = 8  # Segments that each side of the user's own rectangle counts as.
_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], float)  # Clockwise from the top left.


@dataclass(frozen=True, eq=False)
class Wall:
    camera: Camera
    frame: np.ndarray  # The homography from the unit square to ideal points.
    doubt: float = 0.0  # From 0 to 1: how nearly its lines could be chance.

    @property
    def lens(self) -> Lens:
        return self.camera.lens

    @property
    def aspect(self) -> float:
        """Its true width over its height."""
        sides = np.linalg.norm(np.linalg.solve(self.camera.intrinsics, self.frame), axis=0)
        return float(sides[1] / sides[0])


def find_wall(segments: Segments, at: np.ndarray | None, focal_length: float | None) -> Wall | None:
    """The wall that shows most, or the one `at` that pixel."""
    rng = np.random.default_rng(0)
    zenith = zenith_of(segments, rng)
    if zenith is None or not (level := level_points(segments, zenith, rng)):
        return None
    evidence = Evidence.of(segments, zenith, level)
    guesses = [Camera.through(segments.lens, [zenith, point], focal_length) for point in level]
    framed = [_framed(camera, evidence, number, at) for number, camera in enumerate(guesses)]
    if at is None:
        chosen = np.argmax([gain * min(wall.aspect / _NARROW, 1) for gain, wall in framed])
    else:
        chosen = np.argmax(evidence.walls @ evidence.near(segments.lens.ideal(at)))
    points = [zenith, level.pop(chosen), *level]
    camera = _fitted(segments, points, framed[chosen][1].frame, focal_length)

    segments = replace(segments, lens=camera.lens)
    zenith, *level = camera.vanishing_points
    _, wall = _framed(camera, Evidence.of(segments, zenith, level), 0, at)
    own = segments[_within(wall.frame, segments)]
    support = min(own.surprise(zenith), own[~own.run_to(zenith)].surprise(level[0]))
    return replace(wall, doubt=_LEAST_SUPPORT / support) if support > _LEAST_SUPPORT else None


def wall_within(segments: Segments, corners: np.ndarray, focal_length: float | None) -> Wall:
    """The wall on which these four pixels make a rectangle. Its lines help to find the camera."""
    frame = _frame_through(segments.lens.ideal(corners))
    zenith, along, _ = frame.T
    rest = segments[~segments.run_to(along, _SLACK)]
    points = [zenith, along, *level_points(rest, zenith, np.random.default_rng(0))]
    sides = np.stack([corners, np.roll(corners, -1, axis=0)], axis=1).repeat(_CORNER_WEIGHT, axis=0)
    segments = replace(segments, ends=np.concatenate([segments.ends, sides]))
    camera = _fitted(segments, points, frame, focal_length)
    return Wall(camera, _frame_through(camera.lens.ideal(corners)))


def _frame_through(corners: np.ndarray) -> np.ndarray:
    source, target = (np.vstack([each.T, np.ones(4)]) for each in (_SQUARE, corners))
    bases = [each[:, :3] * np.linalg.solve(each[:, :3], each[:, 3]) for each in (source, target)]
    return bases[1] @ np.linalg.inv(bases[0])


def _framed(
    camera: Camera, evidence: Evidence, number: int, at: np.ndarray | None
) -> tuple[float, Wall]:
    pin = None if at is None else camera.lens.ideal(at)
    plane = camera.facing(evidence.centroid(number) if pin is None else pin)
    gain, (first, last) = best_rectangle(evidence, number, plane, pin)
    sides = np.maximum(last - first, 1e-6)
    return gain, Wall(camera, plane @ translation(*first) @ np.diag([*sides, 1]))


def _within(frame: np.ndarray, segments: Segments) -> np.ndarray:
    """Those on its edge count."""
    return (np.abs(transform(np.linalg.inv(frame), segments.middles) - 0.5) < 0.52).all(axis=1)


def _fitted(
    segments: Segments, points: Sequence[np.ndarray], frame: np.ndarray, focal_length: float | None
) -> Camera:
    """Only lines on the wall set its direction: the kerb and the next house may differ a little."""
    on_wall = _within(frame, segments)
    for _ in range(_ROUNDS):
        families, free = [], np.ones(len(on_wall), bool)
        for number, point in enumerate(points):
            members = free & segments.run_to(point, _SLACK)
            family = segments[members & on_wall if number == 1 else members]
            families.append(family.longest(_FITTED))
            free &= ~members
        camera = calibrated(points, families, focal_length)
        segments, points = replace(segments, lens=camera.lens), list(camera.vanishing_points)
    return camera
