"""Search and vote over a hole from coarse to fine, starting from its layouts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.photometry import seam_correction
from texsynth.imaging.pictures import pixels_at
from texsynth.imaging.pyramid import spread
from texsynth.imaging.warp import project
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.atlas import Atlas
from texsynth.search.field import Field, Grid
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker
from texsynth.synthesis.contrast import restore_contrast
from texsynth.synthesis.optimize import optimize
from texsynth.tasks.fill.copies import Copy
from texsynth.tasks.fill.layout import MOST_AVOIDED_LIGHT, Layout
from texsynth.tasks.fill.levels import FillLevel
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.scene import Scene

COARSE_WINDOW = 12  # About a window of a facade, on the layout level.
_FINE_WINDOW = 24  # Covers what a coarse one does, so that full size keeps the layout.
_OVERLAP = 3  # Windows over a pixel along each axis; with fewer, a pole lies in the rims of all.
_MEAN_WEIGHT = 0.4  # Some of a difference in colour is corrected, so it counts for less.
_COMPONENTS = 12  # The tree only proposes, and prunes poorly with more.
_INDEXED = 30_000  # Windows in the tree; neighbours and nudges reach the rest.
_MARGIN = 16  # Around the hole, on the layout level: room for every window that touches it.
_MOST_STEP = 0.3  # On the rim, past which a difference is not levelled.
_REPEATS_ELSEWHERE = 8  # The deepest parts' best; more only slow the search.


@dataclass(frozen=True, eq=False)
class Solver:
    """Search and vote over the `box` of a scene that holds its hole."""

    scene: Scene
    effort: Effort
    copies: list[Copy]
    window: int | None  # One size for every level, in place of the usual ones.
    atlas: Atlas  # The scene's views and then the copies, with every channel.

    @classmethod
    def of(cls, scene: Scene, effort: Effort, copies: list[Copy], window: int | None) -> Self:
        layers: list[Picture | Copy] = [*scene.views, *copies]
        atlas = Atlas.of([Picture(x.pixels, x.usable) for x in layers], pitch=1 << scene.level)
        # Point the copies into the atlas, so that their own pixels can be freed.
        moved = [
            replace(
                copy, pixels=atlas.payload[top:, left:][: len(copy.pixels), : copy.usable.shape[1]]
            )
            for copy, (top, left) in zip(copies, atlas.corners[len(scene.views) :], strict=True)
        ]
        return cls(scene, effort, moved, window, atlas)

    @cached_property
    def box(self) -> Box:
        """On the layout level."""
        return Box.around(self.scene.holes[-1], max(_MARGIN, self.window or 0))

    def box_at(self, level: int) -> Box:
        zoom = 1 << (self.scene.level - level)
        return self.box.scaled(zoom)

    @cached_property
    def _guides(self) -> Picture:
        usable = self.atlas.usable
        pixels = np.ascontiguousarray(self.atlas.guide[..., : self.scene.colours])
        if self.scene.picture.usable is self.scene.picture.known:
            return Picture(pixels, usable)
        return Picture(pixels * usable[..., None], usable)

    def _start(self, layouts: list[Layout]) -> np.ndarray:
        """The layouts' mosaics, the deepest on top, and a membrane over whatever they leave.

        Layouts of the same core, made from different rings, give their median.
        """
        picture = self.scene.picture.at(self.scene.level)
        start, settled = self.scene.colour(picture).copy(), picture.known.copy()
        for _, group in itertools.groupby(layouts, key=lambda layout: id(layout.part.core)):
            first, *others = group
            box = first.part.box
            new = first.covered & first.part.core[box] & ~settled[box]
            opinions = [
                np.where(each.covered[..., None], each.start, first.start)[new]
                for each in (first, *others)
            ]
            start[box][new], settled[box][new] = np.median(opinions, axis=0), True
        return spread(start[self.box], settled[self.box][..., None])

    def run(self, layouts: list[Layout]) -> tuple[np.ndarray, Iterator[tuple[FillLevel, Field]]]:
        """The start, and then each level with its field, the finest last."""
        numbers = range(self.scene.level, -1, -1)

        def bare_levels() -> list[FillLevel]:
            self._guides.at(self.scene.level)  # Every level needs the pyramid.
            return parallel_map(self._level, numbers)

        levels, indexes, start = side_by_side(
            bare_levels,
            lambda: parallel_map(self._index, numbers[: self.effort.indexed_levels]),
            lambda: self._start(layouts),
        )
        levels = [replace(a, index=b) for a, b in itertools.zip_longest(levels, indexes)]
        return start, zip(levels, optimize(levels, start), strict=True)

    def finish(self, level: FillLevel, field: Field) -> np.ndarray:
        """Every channel of the hole's pixels, in reading order."""
        voted, colours = level.voted(field, self.atlas.payload), self.scene.colours
        restore_contrast(voted, field, level.ranker.atlas.guide)
        rim = level.picture.known & dilate(level.hole, 1)
        steps = pixels_at(level.picture.pixels, rim) - pixels_at(voted, rim)[:, :colours]
        telling = level.picture.usable[rim] | ((steps**2).mean(axis=1) < MOST_AVOIDED_LIGHT**2)
        rim[rim.copy()], steps = telling, steps[telling]
        values = pixels_at(voted, level.hole)
        del voted
        values[:, :colours] += seam_correction(steps, rim, level.hole, _MOST_STEP)
        return values

    def _metric(self, level: int) -> Metric:
        size = self.window or (_FINE_WINDOW if level == 0 < self.scene.level else COARSE_WINDOW)
        return Metric(size, mean_weight=_MEAN_WEIGHT)

    def _index(self, level: int) -> PatchIndex:
        """The tree leaves out the copies, which are offered as hints."""
        views = [view.at(level) for view in self.scene.views]
        colours = [self.scene.colour(view) for view in views]
        exemplars = [Picture(c, view.usable) for c, view in zip(colours, views, strict=True)]
        # The pitch puts the views where they lie in the full atlas.
        atlas = Atlas.of(exemplars, pitch=1 << (self.scene.level - level))
        return PatchIndex.build(Ranker(atlas, self._metric(level)), _COMPONENTS, _INDEXED)

    def _level(self, level: int) -> FillLevel:
        scene, box, guides = self.scene, self.box_at(level), self._guides.at(level)
        whole, hole = scene.picture.at(level), scene.holes[level][box]
        picture = Picture(
            np.ascontiguousarray(scene.colour(whole)[box]), whole.known[box], whole.usable[box]
        )
        metric = self._metric(level)
        atlas = Atlas(guides.pixels, guides.pixels, guides.usable, self.atlas.corners >> level)
        ranker, size = Ranker(atlas, metric), metric.size
        grid = Grid.over(hole.shape, size, max(size // _OVERLAP, 1), dilate(hole, 1))
        corner = np.array([span.start for span in box])
        copy_corners = np.array([copy.corner for copy in self.copies], int).reshape(-1, 2) >> level
        centres = (grid.origins + corner + size // 2) << level
        return FillLevel(
            ranker,
            grid,
            index=None,
            rounds=self.effort.rounds + (level == scene.level),
            zoom=2,
            picture=picture,
            hole=hole,
            offsets=(atlas.corners[len(scene.views) :] - copy_corners + corner).astype(np.int32),
            doubts=self._doubts(centres),
            elsewhere=self._elsewhere(centres, level) - size // 2,
        )

    def _doubts(self, centres: np.ndarray) -> np.ndarray:
        """For windows at full-size `centres`, how each copy's forecast compares with the best."""
        errors = np.full((len(centres), len(self.copies)), np.inf, np.float32)
        for number, copy in enumerate(self.copies):
            at = (centres - copy.corner) >> self.scene.level
            within = ((at >= 0) & (at < copy.errors.shape)).all(axis=1)
            errors[within, number] = copy.errors[at[within, 0], at[within, 1]]
        return np.sqrt(errors / errors.min(axis=1, keepdims=True, initial=1e9))

    def _elsewhere(self, centres: np.ndarray, level: int) -> np.ndarray:
        """Where the plain repeats lead in the picture: they often hold for thin parts too."""
        maps = [c.homography for c in self.copies if c.repeat.view == 0 and not c.repeat.mirrored]
        if not maps or (level == 0 and self.scene.level):
            return np.zeros((len(centres), 0, 2), np.int32)
        places = np.stack(project(np.array(maps[:_REPEATS_ELSEWHERE]), centres), axis=2) / 2**level
        return np.rint(np.clip(places, -1, 1 << 20)).astype(np.int32).transpose(1, 0, 2)
