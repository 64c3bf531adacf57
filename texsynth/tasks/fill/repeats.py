"""Where else the surroundings of a hole appear: shifted or mirrored, on the facade's plane."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from texsynth.facade.planes import Edges, plane_of_corners
from texsynth.imaging.alignment import align
from texsynth.imaging.pictures import luma
from texsynth.imaging.warp import grid_map, marked_at, project, transform
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.tasks.fill.forecast import Forecaster
from texsynth.tasks.fill.looks import Looks
from texsynth.tasks.fill.parts import Part
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.scene import Scene
from texsynth.tasks.fill.shifts import FOCUS, Frame

_POINTS = 1500  # Of the ring, which are plenty to fit six numbers.
_STIFFNESS = (0.001, 0.001, 0.02, 0.02, 0.02, 0.02)  # A repeat shifts freely, but barely deforms.
_SHORTLIST = 1.6  # Times as many repeats are aligned as are wanted.
_ON_HORIZON = 1e-3  # Sine of the angle between axes at which a plane has no area left.
_SAME = 1.5  # Repeats that agree to this many pixels are one.

# Factors on a repeat's error. What is hidden most often resembles the same floor, then the same
# bay, and what is near more than what is far. A mirror image has its shadows on the wrong side.
_IN_LINE = (2, 0.025)  # Pixels, and slope.
_SAME_BAY = 1.05
_ELSEWHERE = 1.25
_ACROSS_PICTURE = 1.3
_MIRRORED = 1.1


@dataclass(frozen=True, eq=False)
class Repeat:
    """A `homography` from the picture to one of the scene's views, found on a `plane` if any."""

    view: int
    homography: np.ndarray
    plane: np.ndarray | None
    focus: np.ndarray  # The centre of the piece of ring that it repeats; NaN for the whole ring.
    ring_errors: np.ndarray
    expected: np.ndarray

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.homography) < 0)


@dataclass(frozen=True, eq=False)
class RepeatFinder:
    """Searches a scene on its layout level."""

    scene: Scene
    effort: Effort
    looks: list[Looks]

    @cached_property
    def _edges(self) -> Edges:
        finer = self.scene.picture.at(max(self.scene.level - 1, 0))
        return Edges.of(luma(self.scene.colour(finer)), finer.known)

    def find(self, part: Part, judge: Forecaster, rng: np.random.Generator) -> list[Repeat]:
        """The repeats that together promise the best fill of a part."""

        def on_planes() -> list[list[Repeat]]:
            planes = self._planes(part, rng)
            return parallel_map(lambda plane: self._search(part, judge, 0, plane), planes)

        def as_seen() -> list[list[Repeat]]:
            views = range(0 if self.scene.corners is None else 1, len(self.looks))
            return parallel_map(lambda view: self._search(part, judge, view, None), views)

        plain, tilted = side_by_side(as_seen, on_planes)
        found = plain + tilted
        repeats = _distinct([repeat for some in found for repeat in some], part)
        expected = np.array([repeat.expected for repeat in repeats])
        return [repeats[i] for i in judge.choose(expected, self.effort.repeats)]

    def _planes(self, part: Part, rng: np.random.Generator) -> list[np.ndarray | None]:
        """The tilted planes that a part may lie in; None if the given one is of no use there."""
        if self.scene.corners is not None:
            corners = (self.scene.corners + 0.5) / 2**self.scene.level - 0.5
            plane = plane_of_corners(corners, part.centre)
            return [plane if abs(np.linalg.det(plane)) > _ON_HORIZON else None]
        zoom = 2 if self.scene.level else 1
        to_finer = grid_map((zoom, zoom))
        planes = self._edges.planes_at(transform(to_finer, part.centre), rng)
        return [np.linalg.inv(to_finer) @ p @ np.diag([zoom, zoom, 1]) for p in planes]

    def _search(
        self, part: Part, judge: Forecaster, view: int, plane: np.ndarray | None
    ) -> list[Repeat]:
        """Shifts are found by correlation, and the promising ones are aligned more freely."""
        own, looks = self.looks[0], self.looks[view]

        def judged(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            errors = judge.ring_errors(maps, looks)
            if view == 0:
                factors = _unlikeliness(maps, part.centre, plane, max(looks.usable.shape))
                errors[..., 0] *= np.sqrt(factors)[:, None]
            shown = marked_at(looks.usable, *project(maps, judge.spots))
            return errors, np.where(shown, judge.expected(errors, judge.spots), np.inf)

        # What a source shows of the hole must not come back mirrored.
        frame, mirrors = Frame.of(own, part, looks, plane), self.scene.mirrors and view == 0
        whole, (pieces, foci) = side_by_side(
            lambda: frame.ring_shifts(self.effort.peaks, mirrors),
            lambda: frame.piece_shifts(self.effort.pieces, mirrors),
        )
        maps, foci = (
            np.concatenate([whole, pieces]),
            np.vstack([np.full((len(whole), 2), np.nan), foci]),
        )
        if not len(maps):
            return []
        shortlist = judge.choose(judged(maps)[1], int(_SHORTLIST * self.effort.repeats))
        maps, foci = (
            aligned(
                own.pattern,
                part.ring,
                (looks.pattern, looks.usable),
                maps[shortlist],
                foci[shortlist],
                zoom=1,
            ),
            foci[shortlist],
        )
        return [
            Repeat(view, homography, plane, focus, errors, expected)
            for homography, focus, errors, expected in zip(maps, foci, *judged(maps), strict=True)
            if np.isfinite(expected).any()
        ]


def aligned(
    pattern: np.ndarray,
    ring: np.ndarray,
    moving: tuple[np.ndarray, np.ndarray],
    maps: np.ndarray,
    foci: np.ndarray,
    zoom: int,
) -> np.ndarray:
    """Fit maps to the ring, each mainly around its focus, on pictures `zoom` times the layout's."""

    def emphasis(points: np.ndarray) -> np.ndarray:
        down, across = (
            (points[:, i] / zoom - foci[:, i, None]).astype(np.float32) / FOCUS for i in (0, 1)
        )
        return 1 / (1 + np.nan_to_num(down * down + across * across)) ** 3

    return align(
        pattern,
        ring,
        moving,
        maps,
        steps=6 - zoom,
        points=_POINTS * zoom,
        stiffness=_STIFFNESS,
        emphasis=emphasis,
    )[0]


def _unlikeliness(
    maps: np.ndarray, centre: np.ndarray, plane: np.ndarray | None, side: int
) -> np.ndarray:
    to_plane = np.eye(3) if plane is None else np.linalg.inv(plane)
    moved = np.hstack(project(to_plane @ maps, centre[None]))
    down, across = np.abs(moved - transform(to_plane, centre)).T
    factors = np.select(
        [down < _IN_LINE[0] + _IN_LINE[1] * across, across < _IN_LINE[0] + _IN_LINE[1] * down],
        [1, _SAME_BAY],
        _ELSEWHERE,
    )
    factors *= _ACROSS_PICTURE ** np.minimum(np.hypot(down, across) / side, 2)
    return factors * np.where(np.linalg.det(maps) < 0, _MIRRORED, 1)


def _distinct(repeats: list[Repeat], part: Part) -> list[Repeat]:
    """The best first, without those that lead where a better one does."""
    if not repeats:
        return []
    repeats = sorted(repeats, key=lambda repeat: -(1 / repeat.expected).sum())
    probes = part.centre + np.array([(0, -part.depth), (0, part.depth)])
    places = np.hstack(project(np.array([repeat.homography for repeat in repeats]), probes))
    views = np.array([repeat.view for repeat in repeats])
    same = (np.abs(places[:, None] - places).max(axis=2) <= _SAME) & (views[:, None] == views)
    return [repeat for i, repeat in enumerate(repeats) if not same[i, :i].any()]
