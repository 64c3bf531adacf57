"""From a scene to a guide, and the layouts and copies of its hole's cores."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from texsynth.facade.cores import Core, hole_cores
from texsynth.facade.features import Features, pattern_of
from texsynth.facade.guide import Guide
from texsynth.facade.judge import Judge
from texsynth.facade.planes import Edges, plane_of_corners
from texsynth.facade.repeats import Matches
from texsynth.facade.ring import Ring
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import without_thin
from texsynth.imaging.pictures import luma
from texsynth.imaging.pyramid import spread
from texsynth.imaging.warp import grid_map, transform, zoomed
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.recurrence import Recurrence
from texsynth.synthesis.copies import Copy, make_copies
from texsynth.synthesis.layout import Layout
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.scene import Scene

_THIN = 4  # Gaps up to about twice this, on the layout level, do not spoil a repeat.
_COPY_PIXELS = 15e6  # In all copies: large cores get fewer each, to bound the memory.
_ON_HORIZON = 1e-3  # Sine of the angle between axes at which a plane has no area left.


@dataclass(frozen=True, eq=False)
class Start:
    """What the search starts from."""

    guide: Guide
    layouts: list[Layout]
    copies: list[Copy]

    @classmethod
    def of(cls, scene: Scene, effort: Effort, seed: int) -> Self:
        """Find the repeats of each core of the hole, and copy the best over it."""
        views, hole = scene.colours_at(scene.level), scene.holes[-1]
        cores = hole_cores(hole, views[0].known, effort.cores, effort.rings)
        if not cores:
            return cls(Guide.of(views[0], 0, scene.classes), [], [])
        zoom, finer_zoom = 1 << scene.level, min(1 << scene.level, 2)
        finer = scene.colours_at(max(scene.level - 1, 0))
        (features, searches), edges, patterns, bridged = side_by_side(
            lambda: _indexed(views),
            lambda: Edges.of(luma(finer[0].pixels), finer[0].known),
            lambda: [(pattern_of(view, 2), view.usable) for view in finer],
            lambda: [_bridged(view) for view in views],
        )
        guide, matches = side_by_side(
            lambda: Guide.of(views[0], searches[0].rarity() if searches[0] else 0, scene.classes),
            lambda: _matches(features[0], searches, cores, scene.mirrors),
        )
        area = sum(hole[core.box].size for core in cores) * zoom**2
        copies = max(int(_COPY_PIXELS / area), 2)

        def lay_out(number: int) -> tuple[list[Layout], list[Copy]]:
            core = cores[number]
            planes = _planes(scene, edges, core, np.random.default_rng([seed, number]))
            proposals = [
                _dominant(found, core, [np.eye(3)] if view else planes, effort.offsets)
                for view, found in enumerate(matches)
            ]
            judge = Judge(core, Ring.of(core, features[0]), guide, features)
            if not (repeats := judge.best(proposals, effort.repeats)):
                return [], []
            layout = Layout.of(views[0], hole, bridged, judge, repeats, effort.copies)
            maps = zoomed(
                judge.aligned(layout.repeats[:copies], patterns, finer_zoom), zoom // finer_zoom
            )
            return [layout], make_copies(layout, maps, scene.views, zoom)

        found = parallel_map(lay_out, range(len(cores)))
        return cls(
            guide, [x for some, _ in found for x in some], [x for _, some in found for x in some]
        )

    @property
    def covered(self) -> np.ndarray:
        """The pixels of the hole that some layout has."""
        covered = np.zeros(self.guide.oddness.shape, bool)
        for layout in self.layouts:
            covered[layout.core.box] |= layout.covered & layout.core.mask[layout.core.box]
        return covered

    def laid_out(self, pixels: Callable[[Layout], np.ndarray], known: np.ndarray) -> np.ndarray:
        """The layouts' `pixels`, the deepest core's on top, and a membrane wherever they leave.

        Layouts of the same core, made from different rings, give their mean.
        """
        whole, settled = self.guide.expected.copy(), known.copy()
        for _, group in itertools.groupby(self.layouts, key=lambda layout: id(layout.core.mask)):
            same = list(group)
            box, counts = same[0].core.box, np.sum([each.covered for each in same], axis=0)
            new = (counts > 0) & same[0].core.mask[box] & ~settled[box]
            total = np.sum([(pixels(each) * each.covered[..., None])[new] for each in same], axis=0)
            whole[box][new], settled[box][new] = total / counts[new, None], True
        return whole + spread(whole - self.guide.expected, settled[..., None]) * ~settled[..., None]


def _indexed(views: list[Picture]) -> tuple[list[Features], list[Recurrence | None]]:
    features = parallel_map(Features.of, views)
    return features, parallel_map(Recurrence.of, features)


def _matches(
    own: Features, searches: list[Recurrence | None], cores: list[Core], mirrors: bool
) -> list[list[Matches]]:
    """For each view, where the patches on the cores' rings recur in it."""
    ring = np.any([core.ring > 0 for core in cores], axis=0)

    def in_view(search: Recurrence | None) -> list[Matches]:
        if search is None:
            return []
        # What a source shows of the hole must not come back mirrored.
        ways = (1, -1) if mirrors and search.view is own else (1,)
        return [x for x in parallel_map(lambda way: search.matches(own, ring, way), ways) if x]

    return parallel_map(in_view, searches)


def _dominant(found: list[Matches], core: Core, planes: list[np.ndarray], count: int) -> np.ndarray:
    maps = [matches.dominant(core, plane, count) for matches in found for plane in planes]
    return np.concatenate([np.zeros((0, 3, 3)), *maps])


def _planes(scene: Scene, edges: Edges, core: Core, rng: np.random.Generator) -> list[np.ndarray]:
    """The planes that a core may lie in, the picture's own included."""
    if scene.corners is not None:
        plane = plane_of_corners((scene.corners + 0.5) / 2**scene.level - 0.5, core.centre)
        return [plane if abs(np.linalg.det(plane)) > _ON_HORIZON else np.eye(3)]
    zoom = 2 if scene.level else 1
    to_finer = grid_map((zoom, zoom))
    tilted = edges.planes_at(transform(to_finer, core.centre), rng)
    return [np.eye(3), *(np.linalg.inv(to_finer) @ p @ np.diag([zoom, zoom, 1]) for p in tilted)]


def _bridged(view: Picture) -> Picture:
    return Picture(spread(view.pixels, view.usable[..., None]), ~without_thin(~view.usable, _THIN))
