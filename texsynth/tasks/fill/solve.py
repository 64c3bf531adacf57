"""Search and vote over a hole from coarse to fine, starting from its layouts."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from texsynth.imaging.box import Box
from texsynth.imaging.decoded import Picture
from texsynth.imaging.morphology import dilate
from texsynth.imaging.photometry import mean_square, seam_correction, untinted
from texsynth.imaging.pictures import pixels_at
from texsynth.runtime.threads import parallel_map, side_by_side
from texsynth.search.atlas import Atlas
from texsynth.search.field import Field, Grid
from texsynth.search.index import PatchIndex
from texsynth.search.ranking import Metric, Ranker
from texsynth.synthesis.contrast import restore_contrast
from texsynth.synthesis.copies import Copy
from texsynth.synthesis.layout import MOST_AVOIDED_LIGHT, Layout
from texsynth.synthesis.optimize import optimize
from texsynth.synthesis.shading import shade_towards
from texsynth.tasks.fill.doubt import doubt_of
from texsynth.tasks.fill.initialise import Start
from texsynth.tasks.fill.level import FillLevel
from texsynth.tasks.fill.presets import Effort
from texsynth.tasks.fill.scene import Scene

COARSE_PATCH = 12  # About a window of a facade, on the layout level.
_FINE_PATCH = 24  # Covers what a coarse one does, so that full size keeps the layout.
_OVERLAP = 3  # Patches over a pixel along each axis; with fewer, a pole lies in the rims of all.
_MEAN_WEIGHT = 0.4  # Some of a difference in colour is corrected, so it counts for less.
_COMPONENTS = 12  # The tree only proposes, and prunes poorly with more.
_INDEXED = 30_000  # Patches in the tree; neighbours and nudges reach the rest.
_MARGIN = 16  # Around the hole, on the layout level: room for every patch that touches it.
_MOST_STEP = 0.3  # On the rim, past which a difference is not levelled.


@dataclass(frozen=True, eq=False)
class Solver:
    """Search and vote over the `box` of a scene that holds its hole."""

    scene: Scene
    effort: Effort
    start: Start
    window: int | None  # One size for every level, in place of the usual ones.
    atlas: Atlas  # The scene's views and then the copies, with every channel.

    @classmethod
    def of(cls, scene: Scene, effort: Effort, start: Start, window: int | None) -> Self:
        layers: list[Picture | Copy] = [*scene.views, *start.copies]
        atlas = Atlas.of([Picture(x.pixels, x.usable) for x in layers], pitch=1 << scene.level)
        # Point the copies into the atlas, so that their own pixels can be freed.
        moved = [
            replace(
                copy, pixels=atlas.payload[top:, left:][: len(copy.pixels), : copy.usable.shape[1]]
            )
            for copy, (top, left) in zip(
                start.copies, atlas.corners[len(scene.views) :], strict=True
            )
        ]
        return cls(scene, effort, replace(start, copies=moved), window, atlas)

    @cached_property
    def box(self) -> Box:
        """On the layout level."""
        return Box.around(self.scene.holes[-1], max(_MARGIN, self.window or 0))

    def box_at(self, level: int) -> Box:
        zoom = 1 << (self.scene.level - level)
        return self.box.scaled(zoom)

    @cached_property
    def _pyramid(self) -> Picture:
        usable = self.atlas.usable
        pixels = np.ascontiguousarray(self.atlas.guide[..., : self.scene.colours])
        if self.scene.picture.usable is self.scene.picture.known:
            return Picture(pixels, usable)
        return Picture(pixels * usable[..., None], usable)

    def run(self) -> tuple[np.ndarray, Iterator[tuple[FillLevel, Field]]]:
        """The first estimate, and then each level with its field, the finest last."""
        numbers = range(self.scene.level, -1, -1)

        def bare_levels() -> list[FillLevel]:
            self._pyramid.at(self.scene.level)  # Every level needs the pyramid.
            return parallel_map(self._level, numbers)

        levels, indexes, estimate = side_by_side(
            bare_levels,
            lambda: parallel_map(self._index, numbers[: self.effort.indexed_levels]),
            lambda: self._mosaic,
        )
        levels = [replace(a, index=b) for a, b in itertools.zip_longest(levels, indexes)]
        return estimate, zip(levels, optimize(levels, estimate), strict=True)

    def finish(self, level: FillLevel, field: Field) -> np.ndarray:
        """Every channel of the hole's pixels, in reading order."""
        voted, colours = level.voted(field, self.atlas.payload), self.scene.colours
        restore_contrast(voted, field, level.ranker.atlas.guide)
        shade_towards(voted[..., :colours], self._consensus, self.start.covered[self.box])
        rim = level.picture.known & dilate(level.hole, 1)
        steps = pixels_at(level.picture.pixels, rim) - pixels_at(voted, rim)[:, :colours]
        telling = level.picture.usable[rim] | (mean_square(steps) < MOST_AVOIDED_LIGHT**2)
        rim[rim.copy()], steps = telling, steps[telling]
        values = pixels_at(voted, level.hole)
        del voted
        values[:, :colours] += seam_correction(
            untinted(steps, _MOST_STEP), rim, level.hole, _MOST_STEP
        )
        return values

    def doubt(self, level: FillLevel, field: Field) -> float:
        hole, centres = self.scene.holes[-1][self.box], level.centres(level.grid.origins)
        return doubt_of(hole, self._mosaic, self._consensus, centres, field.errors[:, 0])

    @cached_property
    def _mosaic(self) -> np.ndarray:
        return self._laid_out(lambda layout: layout.mosaic)

    @cached_property
    def _consensus(self) -> np.ndarray:
        return self._laid_out(lambda layout: layout.consensus)

    def _laid_out(self, pixels: Callable[[Layout], np.ndarray]) -> np.ndarray:
        known = self.scene.picture.at(self.scene.level).known
        return self.start.laid_out(pixels, known)[self.box]

    def _metric(self, level: int) -> Metric:
        size = self.window or (_FINE_PATCH if level == 0 < self.scene.level else COARSE_PATCH)
        return Metric(size, mean_weight=_MEAN_WEIGHT)

    def _index(self, level: int) -> PatchIndex:
        """The tree leaves out the copies, which are offered as hints."""
        # The pitch puts the views where they lie in the full atlas.
        atlas = Atlas.of(self.scene.colours_at(level), pitch=1 << (self.scene.level - level))
        return PatchIndex.build(Ranker(atlas, self._metric(level)), _COMPONENTS, _INDEXED)

    def _level(self, level: int) -> FillLevel:
        scene, box, colours = self.scene, self.box_at(level), self._pyramid.at(level)
        whole, hole = scene.colours_at(level)[0], scene.holes[level][box]
        picture = Picture(
            np.ascontiguousarray(whole.pixels[box]), whole.known[box], whole.usable[box]
        )
        metric = self._metric(level)
        atlas = Atlas(colours.pixels, colours.pixels, colours.usable, self.atlas.corners >> level)
        ranker, size = Ranker(atlas, metric), metric.size
        grid = Grid.over(hole.shape, size, max(size // _OVERLAP, 1), dilate(hole, 1))
        corner = np.array([span.start for span in box])
        copy_corners = (
            np.array([copy.corner for copy in self.start.copies], int).reshape(-1, 2) >> level
        )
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
            guide=self.start.guide,
            corner=corner,
            scale=2.0 ** (level - scene.level),
        )

    def _doubts(self, centres: np.ndarray) -> np.ndarray:
        """For patches at full-size `centres`, each copy's predicted error against the least."""
        errors = np.full((len(centres), len(self.start.copies)), np.inf, np.float32)
        for number, copy in enumerate(self.start.copies):
            at = (centres - copy.corner) >> self.scene.level
            within = ((at >= 0) & (at < copy.errors.shape)).all(axis=1)
            errors[within, number] = copy.errors[at[within, 0], at[within, 1]]
        return np.sqrt(errors / errors.min(axis=1, keepdims=True, initial=1e9))
