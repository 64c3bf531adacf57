"""Image quilting (Efros and Freeman 2001), with blocks that the PCA index proposes.

Blocks are laid outwards in waves. Each fits what is already there and is in phase with the
lattice, and regions that have been used less are preferred (Kaspar et al. 2015). A stain is shown
once.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from texsynth.facade.courses import course_phases
from texsynth.facade.lattice import SLACK, Lattice
from texsynth.facade.lines import Lines
from texsynth.facade.stains import unstained
from texsynth.imaging.box import Box
from texsynth.search.atlas import Atlas
from texsynth.search.blocks import BlockIndex
from texsynth.search.field import NOWHERE, SIDES, Field, Grid
from texsynth.search.match import Search, match
from texsynth.search.ranking import Ranker, Target
from texsynth.synthesis.canvas import Canvas

_UNPROPOSED = 24  # Random blocks: they start the quilt, and reach regions that resemble no other.
_POOL = 50_000  # Of places that they are drawn from.
_USE_CELLS = 3  # Use is counted in cells this many to a block's side.
_SLIP_COST = 0.1  # Of missing the lattice by the usual slack.
_USE_COST = 0.18  # Of each time that a region was used more than the least used one.
_COURSE_SAMPLES = 6  # To a course, on which its phase is read.
_LEAVES = 4  # Of the tree: 128 patches, as many as the best quality asks for.
_TOLERANCE = 0.4  # Share of the variance within which another example's block can stand in.
_SAME_LIGHT = 0.03  # A block that is brighter or darker by more would show as a square.
_SUBSTITUTED = 0.6  # Of the blocks that have such a substitute; the rest keep the first in use.


@dataclass(frozen=True)
class Quilter:
    """Chooses blocks of the `ranker`'s size, among those that the `index` proposes."""

    ranker: Ranker
    index: BlockIndex
    proposals: int  # For each patch of a block that is looked up.
    lattice: Lattice
    stains: np.ndarray  # (n, 2, 2): the corners of boxes in the atlas, each to be shown only once.
    rng: np.random.Generator

    def quilt(self, canvas: Canvas, lines: list[Lines], start: np.ndarray) -> np.ndarray:
        """Each block's corner in the atlas. `start` is the canvas so far, and NaN where bare."""
        down, across = lines
        grid = Grid.at(down.origins, across.origins, down.extent)
        laid = np.isfinite(start[..., 0]).astype(np.float32)
        guide, laid = (canvas.unrolled(each, grid.extent) for each in (np.nan_to_num(start), laid))
        waves = down.waves[:, None] + across.waves
        shifts = np.full((*waves.shape, 2), NOWHERE, np.int32)
        use = self.rng.random(self._use_shape)  # So the seed decides among blocks that fit alike.
        is_kept = down.pinned.any()
        shown = is_kept & (self.ranker.atlas.exemplar_at(self.stains[:, 0]) == 0)
        ranker, waiting = self._without(shown), np.ones(waves.shape, bool)
        while waiting.any():
            wave = replace(grid, active=waiting & (waves == waves[waiting].min()))
            ideals = np.stack([down.ideals[wave.cells[:, 0]], across.ideals[wave.cells[:, 1]]], 1)
            if is_kept:  # In phase with the nearest part of the kept picture.
                room = [each.ideals[each.pinned].max(initial=0) for each in lines]
                ideals = ideals + self._anchors(ideals.clip(0, room).astype(int))
            beside = (wave.cells[:, None] + SIDES).clip(0, np.subtract(waves.shape, 1))
            onward = wave.origins[:, None] + shifts[beside[..., 0], beside[..., 1]]
            field = self._match(Target(guide, wave, laid), ranker, ideals, use, onward)
            for cell, origin, corner in zip(
                wave.cells, wave.origins, field.matches[:, 0], strict=True
            ):
                shifts[*cell], waiting[*cell] = corner - origin, False
                block = ranker.atlas.guide[Box.between(corner, corner + grid.extent)]
                canvas.paste_under(block, origin, guide, laid)
                row, column = self._cells(corner)
                use[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] += 0.25
                use[row, column] += 0.75
                if ((held := self._holds(corner)) & ~shown).any():
                    ranker = self._without(shown := shown | held)
                    break  # The rest of the wave chooses again.
        return grid.origins + shifts.reshape(-1, 2)

    def substitute(self, plan: Grid, places: np.ndarray) -> np.ndarray:
        """The corners of blocks planned in the first example, some swapped for similar ones.

        Other examples lend theirs for variety. A block is replaced if the mask rules it out, or
        if it would show a stain again at its `places` on the canvas.
        """
        atlas, corners = self._without(np.ones(len(self.stains), bool)).atlas, plan.origins.copy()
        if len(atlas.corners) > 1:
            others = atlas.usable & (atlas.exemplar_at(Box.of(atlas.usable.shape).points) > 0)
            field = self._most_similar(plan, replace(atlas, usable=others))
            swap = field.errors[:, 0] < _TOLERANCE * atlas.guide[atlas.usable].var(axis=0).mean()
            swap &= np.abs(field.biases[:, 0]).max(axis=1) < _SAME_LIGHT
            swap &= self.rng.random(len(swap)) < _SUBSTITUTED
            corners[swap] = field.matches[swap, 0]
        barred, shifts = ~self.ranker.allows(corners), corners - places
        for held in self._holds(corners).T:  # Blocks that overlap may share one showing.
            barred |= held & (abs(shifts - shifts[held.argmax()]) > self.ranker.metric.step).any(1)
        if barred.any():
            some = replace(plan, active=barred.reshape(plan.active.shape))
            corners[barred] = self._most_similar(some, atlas).matches[:, 0]
        return corners

    def _most_similar(self, plan: Grid, among: Atlas) -> Field:
        target = Target(among.guide, plan, self.ranker.atlas.usable)
        ranker = replace(self.ranker, atlas=among)
        return self._match(target, ranker, plan.origins, np.zeros(self._use_shape))

    def _without(self, shown: np.ndarray) -> Ranker:
        """A ranker that bars the stains that have been `shown`, if there is other wall."""
        if not shown.any():
            return self.ranker
        atlas = self.ranker.atlas
        ranker = replace(
            self.ranker, atlas=replace(atlas, usable=unstained(atlas.usable, self.stains[shown]))
        )
        return ranker if ranker.allowed.any() else self.ranker

    def _match(
        self,
        target: Target,
        ranker: Ranker,
        ideals: np.ndarray,
        use: np.ndarray,
        *hints: np.ndarray,
    ) -> Field:
        """The best compromise of fit, phase with the `ideals`, and little `use` so far."""

        def penalties(matches: np.ndarray) -> np.ndarray:
            slips, used = self._slips(matches, ideals) / SLACK, use[self._cells(matches)]
            least = used.min(axis=1, keepdims=True, initial=use.max(), where=ranker.allows(matches))
            overuse = 1 + _USE_COST * (used - least)
            return overuse * (1 + _SLIP_COST * (slips[..., 0] ** 2 + slips[..., 1] ** 2))

        drawn = self._pool[self.rng.integers(len(self._pool), size=(len(ideals), _UNPROPOSED))]
        in_phase = drawn - self._slips(drawn, ideals) @ self.lattice.vectors
        # The last group is in case a mask or a stain leaves no block in phase.
        drawn[:, -1] = np.unravel_index(ranker.allowed.argmax(), ranker.allowed.shape)
        groups = (*hints, in_phase, ideals[:, None], drawn)
        near = [group.round().astype(np.int32) for group in groups]
        search = Search(keep=1, proposals=self.proposals, leaves=_LEAVES, rounds=0)
        field = match(target, ranker, self.index, search, near, penalties)
        # The index of a large example is sparse: close in by halves.
        for distance in 2 ** np.arange(ranker.metric.step.bit_length())[::-1].repeat(2):
            near = [field.matches, field.nudged(int(distance))]
            field = match(target, ranker, None, search, near, penalties)
        return field

    def _holds(self, corners: np.ndarray) -> np.ndarray:
        """(..., n): which of the stains the blocks at (..., 2) corners touch."""
        corners, (starts, stops) = corners[..., None, :], self.stains.swapaxes(0, 1)
        return ((corners < stops) & (corners + self.ranker.metric.extent > starts)).all(axis=-1)

    def _slips(self, matches: np.ndarray, ideals: np.ndarray) -> np.ndarray:
        """In periods, of (n, m, 2) matches in any example from (n, 2) places in the first."""
        return self.lattice.slip(matches - self._anchors(matches) - ideals[:, None])

    def _anchors(self, corners: np.ndarray) -> np.ndarray:
        """For the blocks at (..., 2) corners, a point that lies on the lattice as it is there."""
        atlas, lattice = self.ranker.atlas, self.lattice
        if not lattice.coursed:
            return (atlas.corners + lattice.anchors).take(atlas.exemplar_at(corners), axis=0)
        cells = np.clip(corners // self._course_step, 0, np.subtract(self._phases.shape, 1))
        return self._phases[cells[..., 0], cells[..., 1], None] * lattice.vectors[lattice.locked][0]

    @property
    def _course_step(self) -> int:
        return max(int(self.lattice.periods.max()) // _COURSE_SAMPLES, 1)

    @cached_property
    def _phases(self) -> np.ndarray:
        atlas, extent = self.ranker.atlas, self.ranker.metric.extent
        normal = np.linalg.inv(self.lattice.vectors)[:, self.lattice.locked.argmax()]
        return course_phases(atlas.guide, atlas.usable, normal, extent, self._course_step)

    @cached_property
    def _pool(self) -> np.ndarray:
        places = np.flatnonzero(self.ranker.allowed)
        places = places[:: len(places) // _POOL + 1]
        return np.stack(np.divmod(places, self.ranker.allowed.shape[1]), axis=1).astype(np.int32)

    @property
    def _cell(self) -> int:
        return max(self.ranker.metric.extent // _USE_CELLS, 1)

    @property
    def _use_shape(self) -> tuple[int, ...]:
        return tuple(side // self._cell + 1 for side in self.ranker.allowed.shape)

    def _cells(self, corners: np.ndarray) -> tuple[np.ndarray, ...]:
        """Where the use of blocks at (..., 2) corners is counted."""
        cells = np.clip(corners // self._cell, 0, np.subtract(self._use_shape, 1))
        return cells[..., 0], cells[..., 1]
